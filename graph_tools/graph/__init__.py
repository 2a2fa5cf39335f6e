"""The store, its schema and its name index."""
