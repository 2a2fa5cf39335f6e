"""What the graph can tell a model before it writes SQL: its tables, join paths and values."""
