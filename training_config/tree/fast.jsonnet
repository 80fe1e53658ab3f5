// A small parser of CoNLL-U that reads forms only. Set TRAIN_PATH and DEV_PATH.
(import '../lib/tasks.libsonnet').tree + (import '../lib/sizes.libsonnet').fast + {
  taggers+:: { upos: {}, xpos: { auxiliary: true } },
}
