"""How a small model is spoken to: in plain chat, with fenced Python in place of tool calls."""
