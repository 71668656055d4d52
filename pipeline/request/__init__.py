"""What a user asks for: arguments, sweep files, grids and parts."""
