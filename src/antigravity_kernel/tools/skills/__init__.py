"""Skills: know-how that the model reads when a task calls for it."""
