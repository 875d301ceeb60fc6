"""What Python code binds, reads and changes, found without running it."""
