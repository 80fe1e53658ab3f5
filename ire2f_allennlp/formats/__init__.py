"""Readers and writers of file formats. Nothing here imports torch."""
