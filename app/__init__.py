"""Language-model agents for your own graph, with answers that you can check."""
