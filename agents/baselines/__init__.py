"""What Graph Counselor is compared with, and the model that grades answers."""
