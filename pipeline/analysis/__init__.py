"""From root datasets to tables of the capacity and finite-size fits."""
