// IRE²F, Table 6: ablations, on PAS.
local environment = import '../lib/environment.libsonnet';
local paper = import '../lib/paper.libsonnet';

local removed = {
  'no-shortcut': 'shortcut',
  'no-relattn': 'relation_attention',
  'no-ffn': 'feedforward',
  'no-residual': 'residual',
};
local model = environment.choice('MODEL', ['biaf', 'ire2f'] + std.objectFields(removed));

paper.sdp + {
  row:: if model == 'biaf' then 'biaf' else 'ire2f',
  model+: {
    refiners: [refiner { [std.get(removed, model)]: false } for refiner in super.refiners],
  },
  evaluation+: { cost: true },
}
