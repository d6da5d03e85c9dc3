"""How the compiled executors stay clear of underflow without checking every product.

Each tensor carries a *span*: a bound on |log2| of its positive entries. A product's span is at most
the sum of its operands' spans, plus log2 of the number of terms in each sum. When that passes
MAX_SPAN the tensor is scaled by a power of two, which is exact, and its true span is measured. If
even that is too wide, no shared scale can hold the entries, and the row is redone in logarithms.
So a zero is always a true zero.
"""

MAX_SPAN = 450.0
MAX_PRODUCT_SPAN = 1000.0  # doubles reach 2**±1022
LN_2 = 0.6931471805599453
