"""The agent reads, edits and runs the cells of the notebook, and Undo puts them back."""
