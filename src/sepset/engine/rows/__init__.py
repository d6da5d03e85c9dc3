"""The regime for large trees: each row gets its own, smaller plan, run by dense kernels."""
