// A parser of CoNLL-U on a fine-tuned encoder. It reads forms only.
// Set TRAIN_PATH, DEV_PATH, and TRANSFORMER to a Hugging Face name or folder.
(import '../lib/tasks.libsonnet').tree + (import '../lib/sizes.libsonnet').accurate + {
  taggers+:: { upos: {}, xpos: { auxiliary: true } },
}
