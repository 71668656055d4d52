"""One sample at a time: `solve` on all cores or a cluster, and samples in files."""
