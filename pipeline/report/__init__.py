"""The theory's curves by name, and the report on both papers."""
