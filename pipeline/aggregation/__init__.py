"""From per-sample values to running sums, estimates and the root dataset."""
