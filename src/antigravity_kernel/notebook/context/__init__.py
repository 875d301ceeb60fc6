"""What a prompt tells the model of the notebook."""
