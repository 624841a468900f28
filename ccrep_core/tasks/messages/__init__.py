"""Commit messages."""
