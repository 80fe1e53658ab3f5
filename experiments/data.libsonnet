// The corpora's folder, as seen from here. A relative IRE2F_DATA starts from the checkout.
local folder = (import '../training_config/lib/environment.libsonnet').optional(
  'IRE2F_DATA', '../shared/data'
);

if std.startsWith(folder, '/') then folder else '../' + folder
