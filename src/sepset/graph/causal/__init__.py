"""What a causal graph alone says of an effect: whether data can give it, and by what formula."""
