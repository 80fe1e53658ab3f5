// A parser of SemEval SDP graphs on a fine-tuned encoder. It reads forms only.
// Set TRAIN_PATH, DEV_PATH, and TRANSFORMER to a Hugging Face name or folder.
(import '../lib/tasks.libsonnet').sdp + (import '../lib/sizes.libsonnet').accurate + {
  taggers+:: { xpos: { auxiliary: true } },
}
