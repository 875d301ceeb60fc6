"""Stateless questions, one or many at once. Each sends only what it is given."""
