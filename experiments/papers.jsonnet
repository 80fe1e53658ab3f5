// The two papers' tables at full length. docs/grids.md says where each corpus goes.
local environment = import '../training_config/lib/environment.libsonnet';

local vectors = environment.required('VECTORS', 'the folder of word vectors, or to "none"');

local corpus(pattern, language, name='') = {
  environment: {
    CORPUS: name,
    VECTORS_PATH:
      if vectors == 'none' then 'none'
      else if language == 'en' then vectors + '/glove.6B.100d.txt'
      else vectors + '/cc.%s.300.vec.gz' % language,
  },
} + { [split]: pattern % split for split in ['train', 'dev', 'test'] };

// By "VERSION LANGUAGE", from a folder and a file's prefix in the UD release.
local treebanks(version, names) = {
  [version + ' ' + language]:
    local name = names[language], short = std.asciiLower(std.split(name, '-')[1]);
    corpus('ud/%s-r%s/%s_%s-ud-%%s.conllu' % [name, version, language, short], language, language)
  for language in std.objectFields(names)
};
local ud23 = treebanks('2.3', {
  ar: 'Arabic-PADT', eu: 'Basque-BDT', zh: 'Chinese-GSD', en: 'English-EWT', fi: 'Finnish-TDT',
  he: 'Hebrew-HTB', hi: 'Hindi-HDTB', it: 'Italian-ISDT', ja: 'Japanese-GSD', ko: 'Korean-GSD',
  ru: 'Russian-SynTagRus', sv: 'Swedish-Talbanken', tr: 'Turkish-IMST',
});
local ud22 = treebanks('2.2', {
  bg: 'Bulgarian-BTB', ca: 'Catalan-AnCora', cs: 'Czech-PDT', de: 'German-GSD', en: 'English-EWT',
  es: 'Spanish-AnCora', fr: 'French-GSD', it: 'Italian-ISDT', nl: 'Dutch-Alpino',
  no: 'Norwegian-Bokmaal', ro: 'Romanian-RRT', ru: 'Russian-SynTagRus',
});
local penn = { PTB: corpus('ptb/%s.conllx', 'en', 'ptb'), CTB: corpus('ctb/%s.conllx', 'zh', 'ctb') };
local semeval = {
  [std.asciiUpper(kind + ' ' + domain)]: corpus('semeval/%s/%%s.sdp' % kind, 'en', kind) {
    test: 'semeval/%s/en.%s.%s.sdp' % [kind, domain, kind],
  }
  for kind in ['dm', 'pas', 'psd']
  for domain in ['id', 'ood']
};
local conll09 = {
  ['CoNLL ' + language]: corpus('conll09/%s/%%s.txt' % language, language, language)
  for language in ['ca', 'cs', 'de', 'en', 'es', 'ja', 'zh']
};

// Each row is a value of `variable`, and is compared with `baseline`.
local table(key, title, config, corpora, rows, baseline='biaf', variable='MODEL', more={}) = {
  key: key,
  title: title,
  split: 'test',
  corpora: corpora,
  systems: [
    { name: row, config: '../training_config/paper/%s.jsonnet' % config, environment: more { [variable]: row } }
    for row in rows
  ],
  gains: [[row, baseline] for row in rows if baseline != null && row != baseline],
};
local names = std.objectFields;
local refiners = ['biaf', 'srd', 'jssrd', 'hord', 'ire2f'];
local ablations = ['biaf', 'ire2f', 'no-shortcut', 'no-relattn', 'no-ffn', 'no-residual'];
local orders = ['gnn', 'single1o', 'local1o', 'single2o', 'local2o'];
local poster(key, title, corpora, rows, bert) =
  table(key, title, 'poster', corpora, rows, 'local1o', more={ BERT: bert });
local timed = { timed: true, gains: [] };

{
  title: "The papers' tables",
  data: import 'data.libsonnet',
  corpora: penn + ud23 + semeval + conll09 + ud22,
  tables: [
    table('table1', 'Table 1', 'table1', ['PTB', 'CTB'], refiners + ['hord+srd', 'hord+jssrd', 'hord+ire2f']),
    table('table2', 'Table 2 and Figure 4', 'table2', names(ud23), ['biaf', 'srd', 'jssrd', 'ire2f']) { plot: 'lengths' },
    table('table3', 'Table 3', 'table3', names(semeval), refiners + ['hord+ire2f']),
    table('table4', 'Table 4', 'table4', names(conll09), ['biaf', 'hord', 'ire2f', 'hord+ire2f']),
    table('table5', 'Table 5', 'table5', ['DM ID'], refiners) + timed,
    table('table6', 'Table 6', 'table6', ['PAS ID', 'PAS OOD'], ablations, 'ire2f'),
    table('table7', 'Table 7', 'table7', ['PTB', 'PAS ID', 'PAS OOD'], std.map(std.toString, std.range(1, 6)), null, 'ITERATIONS')
    { plot: 'scores' },
    poster('poster', 'The poster: PTB and CTB', ['PTB', 'CTB'], orders + ['local2o-untagged', 'crf2o'], 'no'),
    poster('poster-bert', 'The poster: PTB and CTB, with BERT', ['PTB', 'CTB'], orders[1:], 'yes'),
    poster('poster-ud', 'The poster: UD', names(ud22), orders, 'no'),
    poster('poster-ud-bert', 'The poster: UD, with BERT', names(ud22), orders[1:], 'yes'),
    poster('poster-speed', 'The poster: speed', ['PTB'], orders + ['crf2o'], 'no') + timed,
  ],
}
