"""From per-sample values to aggregates, capacity estimates and finite-size fits."""
