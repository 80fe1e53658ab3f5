"""Training many configs and seeds, and reporting them as tables."""
