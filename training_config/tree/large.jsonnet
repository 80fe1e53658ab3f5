// A parser of CoNLL-U at Dozat and Manning's sizes that reads forms only.
// Set TRAIN_PATH and DEV_PATH.
(import '../lib/tasks.libsonnet').tree + (import '../lib/sizes.libsonnet').large
