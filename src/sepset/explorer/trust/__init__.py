"""How far to trust the network that is open: intervals, strengths, validation and cases."""
