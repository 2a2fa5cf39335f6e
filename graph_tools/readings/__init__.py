"""Readings of a question: the programs that the graph can run for it, ranked without a language model."""
