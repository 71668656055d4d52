"""The published method, and the reference for the fast engine: visit all weight vectors."""
