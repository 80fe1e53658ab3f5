// A large parser of SemEval SDP graphs that reads forms only.
// Set TRAIN_PATH and DEV_PATH.
(import '../lib/tasks.libsonnet').sdp + (import '../lib/sizes.libsonnet').large_semantic
