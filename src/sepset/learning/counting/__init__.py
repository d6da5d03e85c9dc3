"""Counting rows in bit sets, and the scores and tests that are computed from the counts."""
