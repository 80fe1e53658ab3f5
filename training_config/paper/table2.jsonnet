// IRE²F, Table 2: trees on Universal Dependencies 2.3.
local paper = import '../lib/paper.libsonnet';

paper.ud(paper.corpus(['ar', 'eu', 'zh', 'en', 'fi', 'he', 'hi', 'it', 'ja', 'ko', 'ru', 'sv', 'tr']))
+ paper.row(['biaf', 'srd', 'jssrd', 'ire2f'])
