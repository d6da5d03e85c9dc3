"""Finding a graph. A variable is its place among the sorted names, and a graph its parents."""
