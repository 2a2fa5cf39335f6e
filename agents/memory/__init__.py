"""Experience memory, shared by the workflows: SQLite rows, with a FAISS store over each task's."""

from graphwright.agents.memory.experience import Experience
from graphwright.agents.memory.store import Memory, open_memory

__all__ = ["Experience", "Memory", "open_memory"]
