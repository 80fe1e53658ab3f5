// Networks, to add to a task.
local inputs = import 'inputs.libsonnet';

{
  fast: {
    inputs:: { words: inputs.words(96), characters: inputs.character_cnn(160) },
    model+: {
      encoder: { type: 'fused_bilstm', hidden_size: 256, num_layers: 2, dropout: 0.33 },
      scorer: { edge_dim: 192, label_dim: 128, diagonal_labels: true },
    },
  },

  // The sizes of Dozat and Manning (2017), and the paper's 5 iterations.
  large: {
    inputs:: { words: inputs.words(100), characters: inputs.character_cnn(100) },
    data_loader+: { batch_words: 2500 },
    model+: {
      encoder: { type: 'fused_bilstm', hidden_size: 400, num_layers: 3, dropout: 0.33 },
      scorer: { edge_dim: 500, label_dim: 100 },
      refiners: [{ type: 'ire2f', iterations: 5 }],
    },
    trainer+: { optimizer+: { lr: 2e-3 } },
  },
}
