// srl/fast with the predicates given in FILLPRED, as in the CoNLL-2009 shared task.
(import 'fast.jsonnet') + (import '../lib/tasks.libsonnet').predicates_given
