"""Exact propagation over arrays: plan from shapes, then execute.

`planning` turns scopes into a schedule of pairwise products. Three executors run a schedule:
`arrays` with NumPy, `rows` compiled for one row at a time, and `lanes` compiled for many at once.
"""
