"""Turns as HTML and as plain text."""
