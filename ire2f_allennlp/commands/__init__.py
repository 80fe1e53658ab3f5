"""The ire2f command line."""
