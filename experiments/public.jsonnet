// The experiments on public corpora, which docs/results.md reports.

local corpus(task, pattern) = {
  config: '../training_config/%s/fast.jsonnet' % task,
} + { [split]: pattern % split for split in ['train', 'dev', 'test'] };

local tr = 'Turkish-IMST', en = 'English-EWT', dm = 'DM', pb = 'PropBank';

// A checkpoint holds the whole pretrained encoder, and an epoch here can be short.
local few_checkpoints = {
  'trainer.checkpointer.save_completed_epochs': false,
  'trainer.checkpointer.save_every_num_seconds': 300,
};

// The paper's config, on a schedule that a CPU can finish.
local table2(name, model) = {
  local on(language, batch_words, epochs) = {
    environment: { CORPUS: language },
    overrides: { 'data_loader.batch_words': batch_words, 'trainer.num_epochs': epochs },
  },
  name: name,
  config: '../training_config/paper/table2.jsonnet',
  environment: { MODEL: model, VECTORS_PATH: 'none', TRANSFORMER: '' },
  overrides: few_checkpoints {
    'model.encoder.recurrent_dropout': 0,
    'trainer.num_gradient_accumulation_steps': 1,
    'trainer.patience_steps': null,
    'trainer.optimizer.type': 'fused_adamw',
    'trainer.learning_rate_scheduler': { type: 'warmup_then_linear' },
  },
  on: {
    [tr]: on('tr', 1000, 30),
    [en]: on('en', 2000, 16) {
      overrides+: { 'model.embedder.token_embedders.transformer.layers': [11, 15, 19, 23] },
    },
  },
};

{
  title: 'Results',
  data: import 'data.libsonnet',
  corpora: {
    [tr]: corpus('tree', 'ud/Turkish-IMST-r2.3/tr_imst-ud-%s.conllu'),
    [en]: corpus('tree', 'ud/English-EWT-r2.3/en_ewt-ud-%s.conllu'),
    [dm]: corpus('sdp', 'sdp/dm/%s.sdp'),
    [pb]: corpus('srl', 'srl/English-EWT-PropBank/%s.conll09'),
  },
  tables: [
    {
      key: 'table2',
      title: 'Table 2',
      split: 'test',
      corpora: [tr, en],
      systems: [table2('BIAF', 'biaf'), table2('BIAF + IRE²F', 'ire2f')],
    },
  ],
}
