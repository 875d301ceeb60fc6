"""Taking back what the agent did to the notebook's variables."""
