"""Replica theory."""
