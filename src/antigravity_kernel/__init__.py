"""Google's Antigravity agent in a Jupyter notebook."""
