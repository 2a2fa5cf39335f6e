"""Graph Counselor: answers a question about a graph."""
