"""The questions that a network answers, and the types of the answers."""
