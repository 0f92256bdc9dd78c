"""Seeded scenes. Each module's `write` saves one, and returns what it holds."""
