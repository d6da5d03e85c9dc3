"""Credible intervals, by the delta method (Van Allen, Singh, Greiner and Hooper, 2008).

An answer's variance is gᵀΣg, for its gradient g and the parameters' posterior covariance Σ. Both
come from *scores*, the gradients of rows' log-likelihoods: `scores.py` has those, `covariance.py`
has Σ, and `delta_method.py` the rest. What an answer then carries is in `inference/interval.py`.
"""
