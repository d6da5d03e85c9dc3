"""The regime for compact trees: one sparse circuit, run for many rows at once in SIMD lanes."""
