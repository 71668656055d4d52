"""Replica and upstart curves: numbers in, numbers out."""
