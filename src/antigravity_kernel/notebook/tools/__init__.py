"""The tools that work on the notebook and its variables."""
