local experiment = import 'experiment.libsonnet';

{
  tree: experiment {
    format:: 'conllu',
    model+: { structure: { type: 'tree' } },
    trainer+: { validation_metric: '+LAS' },
  },
}
