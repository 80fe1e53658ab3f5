// Wang and Tu (2020): all three tables, of PTB and CTB, of the UD treebanks, and of speed.
local environment = import '../lib/environment.libsonnet';
local paper = import '../lib/paper.libsonnet';

local corpus = paper.corpus(
  ['ptb', 'ctb', 'bg', 'ca', 'cs', 'de', 'en', 'es', 'fr', 'it', 'nl', 'no', 'ro', 'ru']
);
local penn = std.member(['ptb', 'ctb'], corpus);
local bert = environment.choice('BERT', ['yes', 'no']) == 'yes';
local bert_name = environment.optional(
  'TRANSFORMER',
  'google-bert/bert-base-' + std.get({ ptb: 'cased', ctb: 'chinese' }, corpus, 'multilingual-cased')
);

local single = { model+: { structure+: { type: 'single_tree', label_weight: 0.07 } } };
local tagged = { inputs+:: { characters: null } };
local untagged = { inputs+:: { tags: null } };
local rows = {
  gnn: tagged {
    model+: { refiners: [{ type: 'gnn', label_dim: 100, diagonal_labels: false, max_distance: 0 }] },
  },
  single1o: tagged + single + { row:: 'biaf' },
  local1o: tagged { row:: 'biaf' },
  single2o: tagged + single + { row:: 'hord' },
  local2o: tagged { row:: 'hord' },
  'local2o-untagged': untagged { row:: 'hord' },
  crf2o: untagged { row:: 'biaf', model+: { structure+: { type: 'tree_crf' } } },
};

(if penn then paper.penn(corpus) else paper.ud(corpus)) + {
  inputs+:: {
    lemmas: null,
    transformer: if bert then super.transformer {
      embedder+: { model_name: bert_name, projection_dim: 100 },
    },
  },
  model+: { structure+: { convention: 'ptb' } },
  trainer+: {
    patience: 100,
    callbacks: [{ type: 'switch_to_amsgrad', patience_steps: 5000 }],
  },
  evaluation+: { cost: true },
} + rows[environment.choice('MODEL', std.objectFields(rows))]
