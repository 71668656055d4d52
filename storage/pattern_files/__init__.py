"""Users' files of patterns and labels."""
