"""The figures in an answer, and whether anything that the model was shown supports them."""
