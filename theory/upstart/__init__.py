"""The upstart algorithm."""
