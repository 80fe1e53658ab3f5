// IRE²F, Table 7: the number of iterations, on PTB and PAS.
local environment = import '../lib/environment.libsonnet';
local paper = import '../lib/paper.libsonnet';

local iterations = environment.choice('ITERATIONS', ['1', '2', '3', '4', '5', '6']);

{ ptb: paper.penn('ptb'), pas: paper.sdp }[paper.corpus(['ptb', 'pas'])] + {
  row:: 'ire2f',
  sizes+:: { iterations: std.parseInt(iterations) },
}
