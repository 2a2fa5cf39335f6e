"""FlowGPT: the predictor, in context as in the paper or with tools."""
