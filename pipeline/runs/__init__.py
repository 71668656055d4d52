"""A sweep from its request to its outcome, or to a forecast of its cost."""
