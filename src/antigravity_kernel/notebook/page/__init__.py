"""The page is the conversation: a prompt's history is the prompts above it, with their answers."""
