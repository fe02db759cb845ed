"""Commits as rows: their product code, their features and their labels."""
