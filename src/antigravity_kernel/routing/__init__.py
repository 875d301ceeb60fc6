"""Telling a cell of prose from a cell of Python."""
