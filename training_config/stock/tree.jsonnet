// The tree parser of allennlp-models, on CoNLL-U. Set TRAIN_PATH and DEV_PATH.
(import '../lib/stock.libsonnet')('universal_dependencies', 'biaffine_parser', 'LAS', 400, 500, 100)
