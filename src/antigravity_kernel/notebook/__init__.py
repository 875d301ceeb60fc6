"""The agent's place in a notebook: routing, context, display and approvals."""
