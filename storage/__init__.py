"""The dataset's variables, and the reading and writing of stores and pattern files."""
