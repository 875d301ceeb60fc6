"""The way to a model: providers, the pipeline over them, and the relay into it."""
