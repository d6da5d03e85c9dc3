"""Estimating a causal effect: an estimand's formula, evaluated on a table.

`cases.py` holds the rows, and `completion.py` fills their gaps. `local_models.py` fits each
probability of the formula, `plug_in.py` evaluates it, and `weighting.py` makes an adjustment doubly
robust. `bootstrap.py` draws the weights under which the last four are repeated.
"""
