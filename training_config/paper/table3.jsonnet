// IRE²F, Table 3: graphs on SemEval-2015. DM, PAS and PSD differ only in their files.
local paper = import '../lib/paper.libsonnet';

paper.sdp + paper.row(['biaf', 'srd', 'jssrd', 'hord', 'ire2f', 'hord+ire2f'])
