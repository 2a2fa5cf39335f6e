"""Graph Counselor's roles: planner, thought, executor and reflector."""
