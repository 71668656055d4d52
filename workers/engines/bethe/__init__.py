"""Belief propagation: what can be predicted of a sample without a search."""
