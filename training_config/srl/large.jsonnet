// A large labeller of CoNLL-2009 predicates, senses and roles that reads forms only.
// Set TRAIN_PATH and DEV_PATH.
(import '../lib/tasks.libsonnet').srl + (import '../lib/sizes.libsonnet').large_semantic
