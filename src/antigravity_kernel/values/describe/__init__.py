"""What a model is told about a live object."""
