// srl/fast, shrunk to train on the fixtures in seconds. Run it from the repository's root.
(import 'fast.jsonnet') + (import '../lib/sizes.libsonnet').demo + {
  train_data_path: 'fixtures/srl/train.conll09',
  validation_data_path: 'fixtures/srl/dev.conll09',
}
