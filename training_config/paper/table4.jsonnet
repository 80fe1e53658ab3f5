// IRE²F, Table 4: roles on CoNLL-2009, with the predicates given.
local paper = import '../lib/paper.libsonnet';

paper.srl(paper.corpus(['ca', 'cs', 'de', 'en', 'es', 'ja', 'zh']))
+ paper.row(['biaf', 'hord', 'ire2f', 'hord+ire2f'])
