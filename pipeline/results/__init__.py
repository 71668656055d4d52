"""What is done with a store besides running: open, status and merge."""
