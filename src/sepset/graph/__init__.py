"""Graphs and the independences that they state, with no notion of probability."""
