"""What answers the questions of the measures: the exact engines, and belief propagation."""
