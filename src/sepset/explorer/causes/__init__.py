"""The explorer's causal question: a treatment, an outcome, and what is not measured."""
