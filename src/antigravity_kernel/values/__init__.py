"""Live Python objects as a model sees them: summaries, results, schemas and secrets."""
