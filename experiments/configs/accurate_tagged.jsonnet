// `tree/accurate` with the IRE²F paper's other inputs: words, lemmas and UPOS tags.
local inputs = import '../../training_config/lib/inputs.libsonnet';

(import '../../training_config/tree/accurate.jsonnet') + {
  inputs+:: { words: inputs.words(), lemmas: inputs.lemmas(), tags: inputs.tags() },
  taggers+:: { upos:: null },
}
