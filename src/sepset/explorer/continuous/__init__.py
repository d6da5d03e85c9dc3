"""Continuous variables in the explorer: their densities, and numbers as findings."""
