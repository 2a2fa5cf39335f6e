"""Jobs over files: their inputs, their outputs and running many items."""
