"""Answers in words: what the routes share when a question is answered from the graph's text."""
