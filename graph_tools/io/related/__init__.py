"""Related tables as a graph: rows are nodes, and foreign keys are edges."""
