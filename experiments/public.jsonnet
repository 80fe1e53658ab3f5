// The experiments on public corpora, which docs/results.md reports.
local tr = 'Turkish-IMST', en = 'English-EWT', dm = 'DM', pb = 'PropBank';

local corpus(task, pattern) = {
  config: '../training_config/%s/fast.jsonnet' % task,
} + { [split]: pattern % split for split in ['train', 'dev', 'test'] };

local refined(name, refiners, more={}) = { name: name, overrides: { 'model.refiners': refiners } + more };
local biaf = refined('BIAF', []);
local ire2f = refined('BIAF + IRE²F', [{ type: 'ire2f' }]);
local plus = refined('BIAF + IRE²F+', [{ type: 'ire2f_plus' }], { 'model.average_drafts': true });
local hord = refined('BIAF + HORD', [{ type: 'hord' }]);
local refiners = [
  biaf,
  refined('BIAF + SRD', [{ type: 'srd' }]),
  refined('BIAF + JSSRD', [{ type: 'jssrd' }]),
  hord,
  ire2f,
  refined('BIAF + HORD + IRE²F', [{ type: 'hord' }, { type: 'ire2f' }]),
  plus,
];

// A table of the two small corpora, with each system's gain over the one named `baseline`.
local comparison(key, title, systems, baseline) = {
  key: key,
  title: title,
  split: 'test',
  corpora: [tr, dm],
  systems: systems,
  gains: [[own.name, baseline] for own in systems if baseline != null && own.name != baseline],
};

// IRE²F+ takes about 1.6 times as long as BIAF, and so do these.
local longer = {
  on: { [tr]: { overrides: { 'trainer.num_epochs': 112 } }, [dm]: { overrides: { 'trainer.num_epochs': 117 } } },
};
local wider = refined('Wider', [], { 'model.encoder.hidden_size': 256, 'model.scorer.edge_dim': 256 });
local equal_time_trials = [
  refined('Longer', []) + longer,
  refined('Longer, more dropout', [], { 'model.encoder.dropout': 0.45, 'model.input_dropout': 0.45 }) + longer,
  wider,
];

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

// The whole loader, since a record is found by its config and these have no `batch_scale`.
local batches_of(words) = { data_loader: { type: 'by_length', shuffle: true, batch_words: words } };

local fine_tuned(name, config, epochs) = {
  local on(corpus, encoder, batch_words) = {
    environment: { TRANSFORMER: encoder },
    overrides: batches_of(batch_words) { 'trainer.num_epochs': epochs[corpus] },
  },
  name: name,
  config: config,
  overrides: few_checkpoints,
  on: { [tr]: on(tr, 'FacebookAI/xlm-roberta-base', 250), [en]: on(en, 'FacebookAI/roberta-base', 500) },
};

local forms_only = fine_tuned('Forms only', '../training_config/tree/accurate.jsonnet', { [tr]: 12, [en]: 5 });

local rate_and_batch(name, rate, batch_words) = forms_only {
  name: name,
  overrides+: { 'trainer.optimizer.parameter_groups.0.1.lr': rate },
  on+: { [tr]+: { overrides+: batches_of(batch_words) } },
};

local accurate(split) = {
  key: 'accurate-' + split,
  title: 'A fine-tuned encoder, on ' + split,
  split: split,
  corpora: [tr, en],
  systems: [
    forms_only,
    fine_tuned('With gold lemmas and UPOS', 'configs/accurate_tagged.jsonnet', { [tr]: 7, [en]: 3 }),
  ],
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

local ire2f_with(name, settings) = refined(name, [{ type: 'ire2f' } + settings]);

local single(name, refiners) =
  refined(name, refiners, { 'model.structure': { type: 'single_tree', label_weight: 0.07 } });

{
  data: import 'data.libsonnet',
  corpora: {
    [tr]: corpus('tree', 'ud/Turkish-IMST-r2.3/tr_imst-ud-%s.conllu'),
    [en]: corpus('tree', 'ud/English-EWT-r2.3/en_ewt-ud-%s.conllu'),
    [dm]: corpus('sdp', 'sdp/dm/%s.sdp'),
    [pb]: corpus('srl', 'srl/English-EWT-PropBank/%s.conll09'),
  },
  title: 'Results',
  text: |||
    `ire2f report experiments/public.jsonnet -o docs/results.md` writes this page from the records of [a grid](grids.md), which also says how to
    read [a gain](grids.md#spreads-and-gains). The treebanks are those of [UD 2.3](benchmarks.md#corpora), and words are gold.
  |||,
  tables: [
    refinement('dev') {
      text: |||
        Each task's `fast` config on its own schedule, with no refiner, with the paper's, and with [ours](model.md#ire²f-our-variant). No tag or lemma is an
        input, and PropBank's predicates are not given. DM's dev and test files are small, so its intervals are wide.
      |||,
    },
    refinement('test') {
      text: |||
        Refinement is worth a few tenths of a point here, and neither mean gain is significant on test. PropBank has only one seed, so its intervals
        and the means' are too narrow, here and on dev.
      |||,
    },
    comparison('equal-time-dev', "Spending a refiner's time on BIAF, on dev", [biaf, ire2f, plus] + equal_time_trials, null) {
      text: |||
        Three ways to give BIAF about the training time of IRE²F+, with one seed. Longer is 1.6 times the epochs. More dropout is 0.45 on the inputs and in the
        BiLSTM, up from 0.33. Wider has 256 units in the BiLSTM and the edge scorer, up from 192. Minutes are rough, since runs shared a machine whose speed drifts.
        Wider is the best of the three on both corpora, though narrowly on DM. It matches the refiners on Turkish, and stays below them on DM.
      |||,
      split: 'dev',
      minutes: true,
    },
    comparison('equal-time-test', "Spending a refiner's time on BIAF, on test", [wider, ire2f, plus], wider.name) {
      text: 'Each refiner against the BIAF that is best on dev. English-EWT and PropBank have no such base.',
      seeds: [1, 2, 3],
    },
    comparison('refiners', "The IRE²F paper's refiners under fast", refiners, biaf.name) {
      text: |||
        Each [refiner](model.md) at its defaults, with one seed. These intervals leave out the spread over seeds, which is as large as most of the gains:
        for IRE²F and IRE²F+, go by the three seeds above. The plot follows the paper's Figure 4. Its right-hand points are mostly noise: only 17 Turkish
        and 24 DM test sentences have more than 30 words. [Parameters and speeds](benchmarks.md#what-each-refiner-costs-refiners) are timed side by side.
      |||,
      plot: 'lengths',
    },
    comparison('ablations', 'Ablations of IRE²F under fast', [
      ire2f,
      ire2f_with('No shortcut', { shortcut: false }),
      ire2f_with('No relation attention', { relation_attention: false }),
      ire2f_with('No feed-forward', { feedforward: false }),
      ire2f_with('No residual', { residual: false }),
    ], ire2f.name) {
      text: |||
        [The switches](model.md#ire²f) of the paper's Table 6, with one seed. That seed is the whole refiner's best of three on both corpora, so these
        losses are likely overstated. No ablation moves Turkish. Each lowers DM, where the whole refiner's seeds themselves span 1.3 points. The two
        equal DM scores are of different parses. The paper's collapse without the residual, from 95.63 to 52.44 on PAS, does not happen here.
      |||,
    },
    comparison('iterations', 'Iterations of IRE²F under fast', [biaf { name: '0' }] + [
      ire2f_with(std.toString(count), if count == 2 then {} else { iterations: count })
      for count in std.range(1, 6)
    ], null) {
      text: |||
        As in the paper's Table 7, a system is a number of iterations. Each is trained with its own number, with one seed, and 0 is BIAF. Turkish is parsed
        with [early exit](model.md#ire²f). One iteration gives about all of the gain. Two and three are within a seed's noise of it, and more do worse:
        on Turkish, four to six are no better than BIAF beyond that noise, and on DM, five and six fall below it.
      |||,
      plot: 'scores',
    },
    comparison('orders', "The poster's Single and Local under fast", [
      single('Single1O', []),
      biaf { name: 'Local1O' },
      single('Single2O', [{ type: 'hord' }]),
      hord { name: 'Local2O' },
    ], 'Local1O') {
      text: 'The second order is HORD. One seed, as above.',
      corpora: [tr],
    },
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
      key: 'accurate-settings',
      title: 'Settings for a base-size encoder, on dev',
      text: |||
        `tree/accurate` on `xlm-roberta-base` for 12 epochs, with forms only and one seed. A system is the rate of the encoder, and the words in a batch.
        The first is the config's default, and the second is what we chose for MiniLM. The first leads, though not significantly. No others were tried.
      |||,
      split: 'dev',
      corpora: [tr],
      systems: [forms_only { name: '1e-4, 250' }, rate_and_batch('2e-4, 500', 2e-4, 500)],
      gains: [['2e-4, 500', '1e-4, 250']],
    },
    accurate('dev') {
      text: |||
        `tree/accurate` with fewer than its 20 epochs, so that a CPU can finish. The batches are its own, rounded.

        | | Encoder | Words in a batch | Epochs, forms only | Epochs with lemmas and UPOS |
        |---|---|---|---|---|
        | Turkish-IMST | `xlm-roberta-base` | 250 | 12 | 7 |
        | English-EWT | `roberta-base` | 500 | 5 | 3 |
      |||,
    },
    accurate('test'),
  ],
}
