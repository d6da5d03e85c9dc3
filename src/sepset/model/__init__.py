"""Networks as immutable, validated values, with no notion of algorithms."""
