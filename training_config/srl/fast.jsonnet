// A small labeller of CoNLL-2009 predicates, senses and roles that reads forms only.
// Set TRAIN_PATH and DEV_PATH.
(import '../lib/tasks.libsonnet').srl + (import '../lib/sizes.libsonnet').fast + {
  taggers+:: { gold_xpos: { auxiliary: true }, gold_deprel: { auxiliary: true } },
}
