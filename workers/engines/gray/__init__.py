"""The published method, and the reference for the fast engine: visit all 2^N weight vectors."""
