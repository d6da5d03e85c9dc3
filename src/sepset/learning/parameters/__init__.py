"""Tables for a known graph: priors, EM, and learning row by row."""
