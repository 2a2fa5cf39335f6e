"""Node labelling without a language model: what is visible, the graph prior, and its reasons."""
