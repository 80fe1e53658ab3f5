local experiment = import 'experiment.libsonnet';
local inputs = import 'inputs.libsonnet';

local task(format, structure, metric) = experiment {
  format:: format,
  model+: { structure: { type: structure } },
  trainer+: { validation_metric: '+' + metric },
};

{
  tree: task('conllu', 'tree', 'LAS'),
  sdp: task('sdp2015', 'graph', 'LF') { taggers+:: { frame: {} } },
  srl: task('conll09', 'propositions', 'semantic_F1') { taggers+:: { predicate: {} } },

  // Add this last to an srl config: it reads the predicates from FILLPRED in place of finding them.
  predicates_given: {
    inputs+:: { predicates: inputs.predicates() },
    taggers+:: { predicate:: null },
  },
}
