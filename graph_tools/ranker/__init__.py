"""Candidate programs for a question, with no language model: `ranking.Ranker.rank`, and `teaching`."""
