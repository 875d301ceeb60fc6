"""The agent itself: conversations, turns, tools and policy. Nothing here imports Jupyter."""
