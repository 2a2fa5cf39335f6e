"""GraphAgent: one ReAct agent that labels a node, with its demonstrations and its earned weight."""
