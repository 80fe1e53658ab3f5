// More comparisons under `fast`, on public corpora. `--records experiments/public` reuses
// the runs that public.jsonnet has too.
local common = import 'common.libsonnet';

local tr = 'Turkish-IMST', dm = 'DM';
local refined = common.refined, biaf = common.biaf, comparison = common.comparison;

// Twice the epochs that `fast` chooses, which is more time than either refiner adds.
local twice_as_long = {
  on: { [tr]: { overrides: { 'trainer.num_epochs': 140 } }, [dm]: { overrides: { 'trainer.num_epochs': 146 } } },
};
local more_dropout = { 'model.encoder.dropout': 0.45, 'model.input_dropout': 0.45 };
local wider = { 'model.encoder.hidden_size': 288, 'model.scorer.edge_dim': 288 };
local equal_time_trials = [
  refined('Twice the epochs', []) + twice_as_long,
  refined('Twice the epochs, more dropout', [], more_dropout) + twice_as_long,
  refined('Twice the epochs, more weight decay', [], { 'trainer.optimizer.weight_decay': 0.15 }) + twice_as_long,
  refined('Wider', [], wider),
];

common {
  title: 'Comparisons under fast',
  tables: [
    comparison('equal-time', "Spending a refiner's time on BIAF", [biaf] + equal_time_trials, null) { split: 'dev', minutes: true },
    comparison('costs', 'Parameters and speeds under fast', [
      own { overrides+: { 'trainer.num_epochs': 12 } }
      for own in common.refiners
    ], null) { split: 'dev', timed: true },
  ],
}
