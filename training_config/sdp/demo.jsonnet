// sdp/fast, shrunk to train on the fixtures in seconds. Run it from the repository's root.
(import 'fast.jsonnet') + (import '../lib/sizes.libsonnet').demo + {
  train_data_path: 'fixtures/sdp/train.sdp',
  validation_data_path: 'fixtures/sdp/dev.sdp',
}
