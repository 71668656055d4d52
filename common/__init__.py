"""The few definitions that layers share, since they may not import each other."""
