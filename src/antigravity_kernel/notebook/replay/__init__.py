"""When a saved answer still stands."""
