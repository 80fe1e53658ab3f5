// IRE²F, Table 1: trees on PTB and CTB.
local paper = import '../lib/paper.libsonnet';

paper.penn(paper.corpus(['ptb', 'ctb']))
+ paper.row(['biaf', 'srd', 'jssrd', 'hord', 'ire2f', 'hord+srd', 'hord+jssrd', 'hord+ire2f'])
