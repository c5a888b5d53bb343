"""Runs only those top-level statements of the user's files that a target needs."""
