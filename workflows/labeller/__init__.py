"""GraphAgent: labels a node and explains why."""
