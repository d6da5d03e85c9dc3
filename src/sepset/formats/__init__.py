"""Network files: one module a format, over a shared tokeniser and assembler."""
