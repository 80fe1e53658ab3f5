// The settings of the two papers. docs/papers.md gives the choices that they leave open.
local environment = import 'environment.libsonnet';
local inputs = import 'inputs.libsonnet';
local tasks = import 'tasks.libsonnet';

local bert_of(language) = environment.optional(
  'TRANSFORMER',
  'google-bert/' + std.get(
    { en: 'bert-large-uncased', zh: 'bert-base-chinese' }, language, 'bert-base-multilingual-cased'
  )
);

local vectors_of(language, settings={}) =
  local kind = if language == 'en' then 'GloVe' else 'fastText';
  local path = environment.required('VECTORS_PATH', 'a %s text file, or to "none"' % kind);
  if path == 'none' then null else inputs.word_vectors(path, settings);

local bilstm(hidden_size, dropout, recurrent_dropout) =
  { hidden_size: hidden_size, num_layers: 3, dropout: dropout, recurrent_dropout: recurrent_dropout };

local refiners(sizes) = {
  ire2f: { type: 'ire2f', iterations: sizes.iterations, width: sizes.scorer.edge_dim, early_exit: false },
  srd: { type: 'srd', iterations: 2, width: 300 } + sizes.encoder,
  jssrd: { type: 'jssrd', iterations: 3, width: 512, num_layers: 4, attention_heads: 8, shortcut: false } + {
    [key]: sizes.scorer[key]
    for key in ['edge_dim', 'label_dim', 'diagonal_labels']
  },
  hord: { type: 'hord', iterations: 3, rank: sizes.rank },
};

// What both recipes share. `language` and `sizes` come from the recipe and its corpus.
local parser = {
  row:: error 'set row, such as biaf or hord+ire2f',
  local known = refiners($.sizes),
  inputs+:: {
    characters: inputs.character_bilstm(100),
    transformer: inputs.transformer(bert_of($.language), { frozen: true, layers: [-4, -3, -2, -1] }),
  },
  model+: {
    encoder: { type: 'fused_bilstm' } + $.sizes.encoder,
    scorer: $.sizes.scorer,
    input_dropout: $.sizes.encoder.dropout,
    refiners: [known[name] for name in std.split($.row, '+') if name != 'biaf'],
  },
  trainer+: {
    optimizer: { type: 'adam', eps: 1e-12 },
    learning_rate_scheduler: { type: 'decay_by_step', warmup_steps: 100 },
  },
};

// Dozat and Manning (2017).
local syntax = tasks.tree + parser + {
  sizes:: {
    encoder: bilstm(400, 0.33, 0.33),
    scorer: { edge_dim: 500, label_dim: 100, diagonal_labels: false },
    iterations: 5,
    rank: 100,
  },
  inputs+:: {
    words: inputs.words(100, 0.33),
    vectors: vectors_of($.language),
    lemmas: inputs.lemmas(100, 0.33),
    tags: inputs.tags('upos', 100, 0.33),
  },
  data_loader+: { batch_words: 2500 },  // two to a step
  trainer+: {
    max_steps: 50000,
    patience_steps: 50000,  // never runs out, but has dev scored after each epoch
    optimizer+: { lr: 2e-3, betas: [0.9, 0.9] },
    learning_rate_scheduler+: { factor: 0.75, steps: 5000 },
  },
};

// Dozat and Manning (2018).
local semantics = parser {
  sizes:: {
    encoder: bilstm(600, 0.45, 0.25),
    scorer: { edge_dim: 600, label_dim: 600, diagonal_labels: true, dropout: 0.25, linear: true },
    iterations: 4,
    rank: 150,
  },
  inputs+:: {
    words: inputs.words(100, 0.2) { min_count: 7 },
    vectors: vectors_of($.language, { projection_dim: 125 }),
    lemmas: inputs.lemmas(100, 0.33) { min_count: 7 },
    tags: inputs.tags('xpos', 100, 0.2),
  },
  data_loader+: { batch_words: 1500 },
  model+: { structure+: { label_weight: 0.025 } },
  trainer+: {
    max_steps: 100000,
    patience_steps: 10000,
    // Theirs has no momentum, and one rate. docs/papers.md says why this differs.
    optimizer+: {
      lr: 1e-3,
      betas: [0.9, 0.95],
      weight_decay: 3e-9,
      parameter_groups: [[['edges.*query'], { lr: 5e-5 }]],
    },
    learning_rate_scheduler+: { factor: 0.5, steps: 10000 },
    callbacks: [{ type: 'switch_to_amsgrad', patience_steps: 500 }],
  },
};

{
  corpus(choices):: environment.choice('CORPUS', choices),
  row(choices):: { row:: environment.choice('MODEL', choices) },

  ud(language):: syntax { language:: language },

  // CoNLL-X files, whose converters may leave LEMMA blank.
  penn(corpus):: syntax {
    language:: { ptb: 'en', ctb: 'zh' }[corpus],
    inputs+:: {
      lemmas+: { indexer+: { required: false } },
      tags: inputs.tags('xpos', 100, 0.33),
    },
    model+: { structure+: { convention: 'ptb' } },
  },

  sdp:: tasks.sdp + semantics + { language:: 'en', taggers:: {} },

  srl(language):: tasks.srl + semantics + tasks.predicates_given + {
    language:: language,
    inputs+:: { predicates: inputs.predicates(50) },
    model+: { structure+: { sense_source: 'lemma' } },
  },

  // `allennlp evaluate` also gives parameters and speed, and no frozen encoder's output is reused.
  costed:: {
    inputs+:: { transformer+: { embedder+: { cache: false } } },
    evaluation+: { cost: true },
  },
}
