"""Networks as whole distributions: independence in the numbers, other graphs for them, distance."""
