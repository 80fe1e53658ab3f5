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
  local on(language, batch_words, epochs, layers) = {
    environment: { CORPUS: language },
    overrides: {
      'data_loader.batch_words': batch_words,
      'trainer.num_epochs': epochs,
      'model.embedder.token_embedders.transformer.layers': layers,
    },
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
    [tr]: on('tr', 1000, 30, [6, 8, 10, 12]),
    [en]: on('en', 2000, 16, [11, 15, 19, 23]),
  },
};

local refined(name, refiners, more={}) = { name: name, overrides: { 'model.refiners': refiners } + more };
local biaf = refined('BIAF', []);
local ire2f = refined('BIAF + IRE²F', [{ type: 'ire2f' }]);
local plus = refined('BIAF + IRE²F+', [{ type: 'ire2f_plus' }], { 'model.average_drafts': true });
local hord = refined('BIAF + HORD', [{ type: 'hord' }]);
local ire2f_with(name, settings) = refined(name, [{ type: 'ire2f' } + settings]);
local single(name, refiners) =
  refined(name, refiners, { 'model.structure': { type: 'single_tree', label_weight: 0.07 } });

// Twice the epochs that `fast` chooses, which is more time than either refiner adds.
local twice_as_long = {
  on: std.mapWithKey(
    function(_, epochs) { overrides: { 'trainer.num_epochs': 2 * epochs } },
    { [tr]: 70, [en]: 36, [dm]: 73, [pb]: 36 }
  ),
};
local more_dropout = { 'model.encoder.dropout': 0.45, 'model.input_dropout': 0.45 };
local wider = { 'model.encoder.hidden_size': 288, 'model.scorer.edge_dim': 288 };
local equal_time_trials = [
  refined('Twice the epochs', []) + twice_as_long,
  refined('Twice the epochs, more dropout', [], more_dropout) + twice_as_long,
  refined('Twice the epochs, more weight decay', [], { 'trainer.optimizer.weight_decay': 0.15 }) + twice_as_long,
  refined('Wider', [], wider),
];

local accurate(name, encoder_rate, batch_words) = {
  name: name,
  config: '../training_config/tree/accurate.jsonnet',
  overrides: few_checkpoints {
    'trainer.num_epochs': 12,
    'trainer.optimizer.parameter_groups.0.1.lr': encoder_rate,
    'data_loader.batch_words': batch_words,
  },
  on: { [tr]: { environment: { TRANSFORMER: 'FacebookAI/xlm-roberta-base' } } },
};

local comparison(key, title, systems, baseline) = {
  key: key,
  title: title,
  split: 'test',
  corpora: [tr, dm],
  systems: systems,
  seeds: [1, 2, 3],
  gains: [[own.name, baseline] for own in systems if baseline != null && own.name != baseline],
};

local refinement(split) = {
  key: 'refinement-' + split,
  title: 'Refinement under fast, on ' + split,
  split: split,
  corpora: [tr, en, dm, pb],
  systems: [biaf, ire2f, plus],
  seeds: [1, 2, 3],
  gains: [[ire2f.name, biaf.name], [plus.name, biaf.name]],
};

{
  title: 'Results',
  text: |||
    `ire2f report experiments/public.jsonnet -o docs/results.md` writes this page from the records of [a grid](grids.md), which also says how to
    read [a gain](grids.md#spreads-and-gains). The treebanks are those of [UD 2.3](benchmarks.md#corpora), and words are gold.
  |||,
  data: import 'data.libsonnet',
  corpora: {
    [tr]: corpus('tree', 'ud/Turkish-IMST-r2.3/tr_imst-ud-%s.conllu'),
    [en]: corpus('tree', 'ud/English-EWT-r2.3/en_ewt-ud-%s.conllu'),
    [dm]: corpus('sdp', 'sdp/dm/%s.sdp'),
    [pb]: corpus('srl', 'srl/English-EWT-PropBank/%s.conll09'),
  },
  tables: [
    refinement('dev') {
      text: |||
        Each task's `fast` config on its own schedule, with no refiner, with the paper's, and with [ours](model.md#ire²f-our-variant). No tag or lemma is an
        input, and PropBank's predicates are not given. DM's dev and test files are small, so its intervals are wide.
      |||,
    },
    refinement('test'),
    comparison('equal-time', "Spending a refiner's time on BIAF", [biaf] + equal_time_trials, null) { split: 'dev', minutes: true },
    comparison('refiners', 'The refiners', [
      biaf,
      refined('BIAF + SRD', [{ type: 'srd' }]),
      refined('BIAF + JSSRD', [{ type: 'jssrd' }]),
      hord,
      ire2f,
      refined('BIAF + HORD + IRE²F', [{ type: 'hord' }, { type: 'ire2f' }]),
      plus,
    ], biaf.name) { plot: 'lengths' },
    comparison('ablations', 'Ablations of IRE²F', [
      ire2f,
      ire2f_with('No shortcut', { shortcut: false }),
      ire2f_with('No relation attention', { relation_attention: false }),
      ire2f_with('No feed-forward', { feedforward: false }),
      ire2f_with('No residual', { residual: false }),
    ], ire2f.name),
    comparison('iterations', 'Iterations of IRE²F', [
      ire2f_with(std.toString(count), if count == 2 then {} else { iterations: count })
      for count in std.range(1, 6)
    ], null) { plot: 'scores' },
    comparison('orders', "The poster's Single and Local", [
      single('Single1O', []),
      biaf { name: 'Local1O' },
      single('Single2O', [{ type: 'hord' }]),
      hord { name: 'Local2O' },
    ], 'Local1O') { corpora: [tr] },
    {
      key: 'table2',
      title: "The IRE²F paper's Table 2",
      text: |||
        `paper/table2`, on a schedule that a CPU can finish. Lemmas and UPOS tags are gold inputs; the paper does not say whether its were.
        Its LAS for BIAF and for BIAF + IRE²F is 68.38 and 70.16 in Turkish, and 90.75 and 91.82 in English.

        | | [The full config](papers.md#settings) | Here |
        |---|---|---|
        | Word vectors | fastText for Turkish, GloVe for English | none |
        | Recurrent dropout | 0.33 | none, for the fused kernel |
        | A step | 5,000 words | 1,000 in Turkish, 2,000 in English |
        | Length | 50,000 steps | 30 epochs in Turkish, 16 in English: under 2,000 steps |
        | The rate of 0.002 | × 0.75 in 5,000 steps | falls linearly to zero |
        | BERT, frozen and cached | the last four layers of `bert-base-multilingual-cased` and `bert-large-uncased` | the same encoders; layers 6, 8, 10 and 12 in Turkish, and 11, 15, 19 and 23 in English |
      |||,
      split: 'test',
      corpora: [tr, en],
      systems: [table2('BIAF', 'biaf'), table2('BIAF + IRE²F', 'ire2f')],
      gains: [['BIAF + IRE²F', 'BIAF']],
    },
    {
      key: 'accurate-dev',
      title: 'Tuning tree/accurate',
      corpora: [tr],
      systems: [accurate('1e-4, 500 words a step', 1e-4, 250), accurate('2e-4, 1,000 words a step', 2e-4, 500)],
    },
  ],
}
