"""The widgets of a turn while it is live."""
