import polars as pl
import pytest

import sepset as ss


@pytest.mark.parametrize("name", ["flu", "weather"])
def test_evaluating_no_rows_does_not_speak_of_learning(name):
    net = ss.example(name)
    empty = pl.DataFrame(schema=dict.fromkeys(net, pl.String))
    with pytest.raises(ss.DataError, match=r"no rows in .*\. Give a table with") as raised:
        ss.evaluate(net, empty)
    assert "learn" not in str(raised.value)
