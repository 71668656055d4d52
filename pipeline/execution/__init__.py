"""Planning shards and running them on Dask."""
