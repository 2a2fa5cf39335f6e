"""Spreading processes: the simulator, and the search for seeds and for sources."""
