"""The official measures. Nothing here imports torch."""
