"""Read-only Cypher, compiled to SQL for the same locked DuckDB. See docs/cypher.md."""
