// Networks, to add to a task.
local inputs = import 'inputs.libsonnet';

{
  demo: {
    inputs+:: { words: inputs.words(24, 0.1), characters: inputs.character_cnn(24) },
    model+: {
      encoder: { type: 'fused_bilstm', hidden_size: 32 },
      scorer: { edge_dim: 32, label_dim: 32, diagonal_labels: true, dropout: 0.1 },
      refiners: [{ type: 'ire2f', width: 16, dropout: 0.1 }],
      input_dropout: 0.1,
      dropout: 0.1,
    },
    trainer+: {
      num_epochs: 40,
      optimizer+: { lr: 0.02 },
      learning_rate_scheduler+: { min_warmup_steps: 0 },
    },
  },

  fast: {
    inputs+:: { words: inputs.words(96), characters: inputs.character_cnn(160) },
    model+: {
      encoder: {
        type: 'fused_bilstm',
        hidden_size: 192,
        num_layers: 3,
        dropout: 0.33,
        residual: true,
      },
      scorer: { edge_dim: 192, label_dim: 128, diagonal_labels: true, max_distance: 10 },
    },
  },

  // The encoder named by TRANSFORMER, fine-tuned at a far lower rate than the layers above it.
  accurate: {
    inputs+:: {
      transformer: inputs.transformer(
        std.extVar('TRANSFORMER'), { layers: [-4, -3, -2, -1], mask_rate: 0.12 }
      ),
      characters: inputs.character_cnn(160),
    },
    data_loader+: { batch_scale: 0.5 },
    model+: {
      encoder: $.fast.model.encoder { hidden_size: 256, num_layers: 2 },
      scorer: { edge_dim: 256, label_dim: 128, diagonal_labels: true, max_distance: 10 },
      input_dropout: 0.25,
    },
    trainer+: {
      num_epochs: 20,
      optimizer+: { lr: 3e-3, parameter_groups: [[[@'transformer\.encoder\.'], { lr: 1e-4 }]] },
    },
  },

  // The sizes of Dozat and Manning (2017), and the paper's 5 iterations.
  large: {
    inputs+:: { words: inputs.words(100), characters: inputs.character_cnn(100) },
    data_loader+: { batch_words: 2500 },  // two to a step, for their 5,000
    model+: {
      encoder: $.fast.model.encoder { hidden_size: 400 },
      scorer: { edge_dim: 500, label_dim: 100, max_distance: 10 },
      refiners: [{ type: 'ire2f', iterations: 5 }],
    },
    trainer+: { optimizer+: { lr: 3e-3 } },
  },

  // The sizes of Dozat and Manning (2018), and the paper's 4 iterations.
  large_semantic: self.large {
    model+: {
      encoder+: { hidden_size: 600 },
      scorer+: { edge_dim: 600, label_dim: 600, diagonal_labels: true },
      refiners: [{ type: 'ire2f', iterations: 4 }],
    },
  },
}
