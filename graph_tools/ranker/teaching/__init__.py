"""Learning a graph from solved questions, with no language model and no training of one."""
