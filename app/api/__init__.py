"""The factories behind the public names."""
