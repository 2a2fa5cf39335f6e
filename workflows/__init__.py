"""One StateGraph for each method."""
