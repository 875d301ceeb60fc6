"""A client for Google's `localharness` program."""
