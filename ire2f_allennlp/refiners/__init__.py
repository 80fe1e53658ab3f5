"""Refiners turn one draft of a parse into better ones."""
