"""What is measured: networks, pattern ensembles, experiments and their samples."""
