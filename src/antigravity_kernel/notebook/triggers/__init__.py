"""Prompts that are sent by a timer, a changed file or the user's code."""
