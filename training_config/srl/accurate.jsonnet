// A labeller of CoNLL-2009 predicates, senses and roles on a fine-tuned encoder. It reads forms only.
// Set TRAIN_PATH, DEV_PATH, and TRANSFORMER to a Hugging Face name or folder.
(import '../lib/tasks.libsonnet').srl + (import '../lib/sizes.libsonnet').accurate + {
  taggers+:: { gold_xpos: { auxiliary: true }, gold_deprel: { auxiliary: true } },
}
