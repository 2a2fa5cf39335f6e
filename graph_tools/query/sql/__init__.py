"""SQL over the graph: its tables, the checks on a query, the engine, and the mending of a model's queries."""
