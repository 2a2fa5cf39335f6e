"""Mends a model's SQL from what the graph knows, with no model call. `repair.mend` is the way in."""
