"""From sentences to batches of tensors."""
