// IRE²F, Table 5: parameters and speed, on DM.
local paper = import '../lib/paper.libsonnet';

paper.sdp + paper.costed + paper.row(['biaf', 'srd', 'jssrd', 'hord', 'ire2f'])
