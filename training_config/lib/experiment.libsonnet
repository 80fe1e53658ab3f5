// All that the configs share. A config sets the hidden fields, and adds to the others.
{
  format:: error 'set format, the name of a dataset reader',
  inputs:: {},  // by name, from lib/inputs.libsonnet; null takes one away
  taggers:: {},  // by the column that they learn

  local inputs = {
    [name]: $.inputs[name]
    for name in std.objectFields($.inputs)
    if $.inputs[name] != null
  },

  train_data_path: std.extVar('TRAIN_PATH'),
  validation_data_path: std.extVar('DEV_PATH'),
  dataset_reader: {
    type: $.format,
    token_indexers: std.mapWithKey(function(_, input) input.indexer, inputs),
    tags: std.objectFields($.taggers),
  },
  datasets_for_vocab_creation: ['train'],
  vocabulary: {
    min_count: {
      [input.indexer.namespace]: input.min_count
      for input in std.objectValues(inputs)
      if std.objectHas(input, 'min_count')
    },
  },
  data_loader: { type: 'by_length', shuffle: true },
  validation_data_loader: { type: 'by_length', batch_words: 2000 },

  model: {
    type: 'biaf',
    embedder: {
      token_embedders: std.mapWithKey(function(_, input) input.embedder, inputs),
    },
    refiners: [{ type: 'ire2f' }],
    taggers: $.taggers,
  },

  trainer: {
    type: 'parser',
    optimizer: { type: 'fused_adamw', lr: 8e-3, betas: [0.9, 0.95], weight_decay: 0.05 },
    learning_rate_scheduler: { type: 'warmup_then_linear' },
    num_gradient_accumulation_steps: 2,
    parallel_batches: true,
    grad_norm: 5,
    checkpointer: { keep_most_recent_by_count: 1 },
  },
  evaluation: { type: 'parser' },
}
