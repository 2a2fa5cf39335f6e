"""The graph store and everything that computes on it. No language model is used here."""
