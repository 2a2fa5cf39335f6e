"""Mends a model's SQL where it cannot run, and never sees the question. `repair.mend` is the way in."""
