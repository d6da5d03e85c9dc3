"""Keeping a label in a CSV file from running as a formula when a spreadsheet opens it.

Such a label gets an apostrophe in front, as does one that would look as if it had got one, so that
reading can always undo it. Signed numbers and words, such as -1 and +ve, are left alone.
"""

import polars as pl

_STARTS_LIKE_ONE = r"^'*\s*[=@+\-]"
_ORDINARY = r"^'*\s*(?:[+\-/ ]+|[+\-][\w .,%]*|[+\-][\d.,]+[eE][+\-]\d+)$"


def _runs(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_STARTS_LIKE_ONE) & ~text.str.contains(_ORDINARY)


def _guard(text: pl.Expr) -> pl.Expr:
    return pl.when(_runs(text)).then("'" + text).otherwise(text)


def unguard(text: pl.Expr) -> pl.Expr:
    return pl.when(_runs(text)).then(text.str.strip_prefix("'")).otherwise(text)


def unguarded_names(names: list[str]) -> list[str]:
    return pl.DataFrame({"name": names}).select(unguard(pl.col("name"))).to_series().to_list()


def guarded(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(
        _guard(pl.col("name"))
    )
    columns = []
    for place, (name, dtype) in enumerate(zip(names.to_series(), frame.dtypes, strict=True)):
        is_text = dtype in (pl.String, pl.Categorical) or isinstance(dtype, pl.Enum)
        columns.append(
            (_guard(pl.nth(place).cast(pl.String)) if is_text else pl.nth(place)).alias(name)
        )
    return frame.select(columns)
