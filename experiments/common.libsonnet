// The public corpora, and the systems that both grids of them have.
local corpus(task, pattern) = {
  config: '../training_config/%s/fast.jsonnet' % task,
} + { [split]: pattern % split for split in ['train', 'dev', 'test'] };

{
  data: import 'data.libsonnet',
  corpora: {
    'Turkish-IMST': corpus('tree', 'ud/Turkish-IMST-r2.3/tr_imst-ud-%s.conllu'),
    'English-EWT': corpus('tree', 'ud/English-EWT-r2.3/en_ewt-ud-%s.conllu'),
    DM: corpus('sdp', 'sdp/dm/%s.sdp'),
    PropBank: corpus('srl', 'srl/English-EWT-PropBank/%s.conll09'),
  },

  refined(name, refiners, more={}):: { name: name, overrides: { 'model.refiners': refiners } + more },
  biaf:: $.refined('BIAF', []),
  ire2f:: $.refined('BIAF + IRE²F', [{ type: 'ire2f' }]),
  plus:: $.refined('BIAF + IRE²F+', [{ type: 'ire2f_plus' }], { 'model.average_drafts': true }),
  hord:: $.refined('BIAF + HORD', [{ type: 'hord' }]),
  refiners:: [
    $.biaf,
    $.refined('BIAF + SRD', [{ type: 'srd' }]),
    $.refined('BIAF + JSSRD', [{ type: 'jssrd' }]),
    $.hord,
    $.ire2f,
    $.refined('BIAF + HORD + IRE²F', [{ type: 'hord' }, { type: 'ire2f' }]),
    $.plus,
  ],

  // A table of the two small corpora, with each system's gain over the one named `baseline`.
  comparison(key, title, systems, baseline):: {
    key: key,
    title: title,
    split: 'test',
    corpora: ['Turkish-IMST', 'DM'],
    systems: systems,
    gains: [[own.name, baseline] for own in systems if baseline != null && own.name != baseline],
  },
}
