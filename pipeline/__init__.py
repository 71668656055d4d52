"""Sweep, missing shards, Dask graph, aggregates, estimates, figures."""
