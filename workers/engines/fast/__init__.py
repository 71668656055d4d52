"""The default engine, which `solve` calls "masks": it puts each question to a search."""
