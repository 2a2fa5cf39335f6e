"""Finds nodes by the words and the meaning of their text, and by their links."""
