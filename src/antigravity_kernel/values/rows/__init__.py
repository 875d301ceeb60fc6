"""The rows of `agent.map`: the items that come in, the template, and the column that goes out."""
