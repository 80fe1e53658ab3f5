"""What edge scores mean for each task: probabilities, loss and decoding."""
