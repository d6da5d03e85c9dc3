"""Counterfactuals, as ordinary questions of a twin network (Balke and Pearl, 1994)."""
