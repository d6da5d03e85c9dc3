"""Networks from data: counting, parameters, and the search for a graph."""
