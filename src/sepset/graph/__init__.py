"""Directed acyclic graphs, with no notion of probability."""
