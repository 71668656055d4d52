"""The theory curves as datasets: for figures, for a store, and for `capsweep theory`."""
