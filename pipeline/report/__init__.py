"""The report that sets our results beside the published ones."""
