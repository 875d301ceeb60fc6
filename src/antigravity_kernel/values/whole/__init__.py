"""An object as `ask` and `map` send it: all of it, or an error with its size and the next step.

A prompt's attachments may be summarised, since the agent can look closer. These have no tools.
"""
