"""Graphs on disk: the memory-mapped store, and the cache of opened source files that is made of stores."""
