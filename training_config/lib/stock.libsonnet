// A parser of allennlp-models, at the given sizes. It reads forms and gold tags.
function(reader, model, metric, hidden_size, edge_dim, label_dim) {
  local word_dim = 100,
  local tag_dim = 100,

  train_data_path: std.extVar('TRAIN_PATH'),
  validation_data_path: std.extVar('DEV_PATH'),
  dataset_reader: {
    type: reader,
    token_indexers: { tokens: { type: 'single_id', lowercase_tokens: true } },
  },
  // Its labels come from both files, since it cannot score a dev label that it does not know.
  vocabulary: { min_count: { tokens: 2 } },
  data_loader: { batch_sampler: { type: 'bucket', batch_size: 128 } },
  model: {
    type: model,
    text_field_embedder: { token_embedders: { tokens: { embedding_dim: word_dim } } },
    pos_tag_embedding: { embedding_dim: tag_dim, vocab_namespace: 'pos' },
    encoder: {
      type: 'stacked_bidirectional_lstm',
      input_size: word_dim + tag_dim,
      hidden_size: hidden_size,
      num_layers: 3,
      recurrent_dropout_probability: 0.3,
    },
    arc_representation_dim: edge_dim,
    tag_representation_dim: label_dim,
    dropout: 0.3,
    input_dropout: 0.3,
    // Or the head and dependent layers would start as copies of each other.
    initializer: { regexes: [['.*feedforward.*weight', { type: 'xavier_uniform' }]] },
  },
  trainer: {
    optimizer: { type: 'adam', betas: [0.9, 0.9] },
    num_epochs: 80,
    patience: 20,
    grad_norm: 5,
    validation_metric: '+' + metric,
  },
}
