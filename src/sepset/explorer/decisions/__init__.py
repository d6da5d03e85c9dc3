"""Influence diagrams in the explorer: what each option is worth, and the best strategy."""
