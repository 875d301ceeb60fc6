"""Finding secrets, and keeping them from the model and the store."""
