"""FlowGPT: predicts a spread, or traces it back."""
