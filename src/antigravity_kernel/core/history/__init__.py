"""Earlier turns: how they are stored, and what the model is told of them."""
