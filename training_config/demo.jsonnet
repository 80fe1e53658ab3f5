// tree/fast, shrunk to train on the fixtures in seconds. Run it from the repository's root.
(import 'tree/fast.jsonnet') + (import 'lib/sizes.libsonnet').demo + {
  train_data_path: 'fixtures/tree/train.conllu',
  validation_data_path: 'fixtures/tree/dev.conllu',
}
