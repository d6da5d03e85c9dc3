"""Forecasts against unrolled networks, and their times in every kind of table."""

from datetime import date, datetime, timedelta

import dynamic_oracle as oracle
import numpy as np
import pandas as pd
import polars as pl
import pytest
from ways import WAYS, force

import sepset as ss

LENGTHS = (1, 3, 2)
HMM = oracle.hmm(2, 2)


@pytest.mark.parametrize("seed", range(1, 6))
def test_it_agrees_with_the_unrolled_network(seed, monkeypatch):
    force(WAYS[seed % 6], monkeypatch)
    dbn = oracle.random_dbn(seed, n_numbers=int(seed % 4 > 0), lagged_numbers=True)
    frame, findings = oracle.random_table(dbn, seed, LENGTHS, whole=dbn.continuous)
    found = ss.forecast(dbn, frame.reverse(), 2, sequence="id", time="t")
    assert found[:, :2].rows() == [(f"p{s}", LENGTHS[s] + k) for s in (2, 1, 0) for k in (0, 1)]
    for key, step, *values in found.rows():
        net, given = dbn.unroll(step + 1), findings[int(key[1:])]
        each = [ss.query(net, oracle.cell(dbn, name, step), given) for name in dbn]
        expected = [d.probabilities if hasattr(d, "states") else [d.mean, d.sd] for d in each]
        np.testing.assert_allclose(values, np.concatenate(expected), atol=1e-7)


def test_a_switching_autoregression_is_not_unrolled_from_its_start():
    regimes = {h: ss.Normal(h, 1, {ss.past("y"): 0.5}) for h in (0, 1)}
    y = [
        ss.GaussianNode("y", table=ss.Normal(0, 1)),
        ss.GaussianNode("y", ["h", ss.past("y")], regimes),
    ]
    dbn = ss.DynamicNetwork([*HMM.nodes[:2], *y])
    series = ss.sample(dbn, 1, steps=20_000, seed=0).select("y")
    p = (ss.posteriors(dbn, series, "h")["h"][-1] @ dbn["h"].table)[1]
    expected = p + 0.5 * series["y"][-1], np.sqrt(1 + p * (1 - p))
    assert ss.forecast(dbn, series, 3, "y").row(0) == pytest.approx((20_000, *expected))


BERLIN = pd.date_range("2024-03-28 12:00", periods=5, tz="Europe/Berlin")
TIMES = {
    "whole": [7, 9, 10, 11, 12],
    "floats": [1.0, 2.0, 3.0, 4.0, 5.0],
    "text": ["1", "2", "3", "4", "5"],
    "weeks": [date(2024, 1, 1) + timedelta(7 * k) for k in range(5)],
    "month ends": ["2023-11-30", "2023-12-31", "2024-01-31", "2024-02-29", "2024-03-31"],
    "months": ["2023-10", "2023-11", "2023-12", "2024-01", "2024-02"],
    "the 28th": ["2022-12-28", "2023-01-28", "2023-02-28", "2023-03-28", "2023-04-28"],
    "minutes": [f"2024-01-01T10:{k}0" for k in range(5)],
    "hours": [datetime(2024, 1, 1, 21) + timedelta(hours=k) for k in range(5)],
    "durations": [timedelta(minutes=5 * k) for k in range(5)],
    "summer time": BERLIN,
    "hours into summer time": pd.date_range("2024-03-30 23:00", periods=5, freq="h", tz=BERLIN.tz),
    "quarters": pd.period_range("2023Q2", periods=5, freq="Q"),
}


@pytest.mark.parametrize("kind", TIMES)
def test_times_go_on_in_their_own_type(kind):
    pa = pytest.importorskip("pyarrow")
    whole = pd.DataFrame({"t": TIMES[kind], "x": 1}, index=[*"abcde"])
    found = ss.forecast(HMM, whole[:3], 2, time="t")
    pd.testing.assert_series_equal(found["t"], whole["t"][3:].reset_index(drop=True))
    if kind != "quarters":
        table = pa.Table.from_pandas(whole, preserve_index=False)
        assert ss.forecast(HMM, table[:3], 2, time="t")["t"].equals(table["t"][3:])
        frame = pl.DataFrame(table)
        assert ss.forecast(HMM, frame[:3], 2, time="t")["t"].equals(
            frame["t"][3:], check_dtypes=True
        )


def test_each_sequence_keeps_its_day_of_the_month():
    days = ["01-28", "02-28", "03-30", "04-30", "01-30", "02-28", "01-31", "02-28"]
    frame = pl.DataFrame({"id": [*"aabbccdd"], "t": [f"2023-{day}" for day in days], "x": 0})
    found = ss.forecast(HMM, frame, 1, sequence="id", time="t")["t"]
    assert [day[5:] for day in found] == ["03-28", "05-30", "03-30", "03-31"]


def test_files_dask_frames_and_tables_without_times(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"id": [5, 6, 5, 5], "x": [0, 1, 1, 0]})
    found = ss.forecast(HMM, frame, 2, "h", sequence="id")
    assert found.iloc[:, :2].values.tolist() == [[5, 3], [5, 4], [6, 1], [6, 2]]
    assert list(found) == ["id", "time", "h=0", "h=1"]
    lazy = ss.forecast(HMM, dd.from_pandas(frame, npartitions=2), 2, "h", sequence="id")
    pd.testing.assert_frame_equal(lazy.compute(), found)
    frame.to_csv(source := tmp_path / "in.csv", index=False)
    assert ss.forecast(HMM, source, 2, "h", sequence="id", output=tmp_path / "out.csv").rows == 4
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), found)
    assert ss.forecast(HMM, pl.DataFrame({"x": [0]}), 3, "h")["time"].to_list() == [1, 2, 3]
    assert ss.forecast(HMM, frame[:0], 3, "h", sequence="id").shape == (0, 4)


def test_a_dask_result_lines_up_with_its_table():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"x": [0, 1, 1, 0, 1]}, index=[3, 4, 8, 9, 12])
    lazy = dd.from_pandas(frame, npartitions=2)
    found = lazy.assign(bits=ss.surprise(HMM, lazy)["x"]).compute()
    pd.testing.assert_frame_equal(found, frame.assign(bits=ss.surprise(HMM, frame)["x"]))


def test_times_outgrow_a_narrow_type():
    frame = pd.DataFrame({"t": np.array([126, 127], np.int8), "x": 0})
    for table in (frame, pl.DataFrame(frame)):
        assert ss.forecast(HMM, table, 1, time="t")["t"].to_list() == [128]


def test_what_cannot_be_forecast():
    with pytest.raises(ss.DataError, match="how long a step is"):
        ss.forecast(HMM, pl.DataFrame({"t": ["2024-01-01"], "x": [0]}), 1, time="t")
    with pytest.raises(ss.InvalidArgument, match="needs a DynamicNetwork"):
        ss.forecast(HMM.unroll(1), pl.DataFrame({"x": [0]}), 1)
    with pytest.raises(ss.InvalidArgument, match="steps must be"):
        ss.forecast(HMM, pl.DataFrame({"x": [0]}), 0)
    sure = ss.DynamicNetwork([ss.Node("x", [0, 1], table=[1, 0])])
    with pytest.warns(ss.SepsetWarning, match="forecasts are NaN"):
        found = ss.forecast(sure, pl.DataFrame({"id": [1, 2], "x": [1, 0]}), 1, sequence="id")
    np.testing.assert_array_equal(found["x=0"], [np.nan, 1])


def test_a_final_state_and_a_forgotten_sequence_column_warn():
    rows = pl.DataFrame({"id": [k // 3 for k in range(36)], "s": ["well", "ill", "dead"] * 12})
    with pytest.warns(ss.SepsetWarning, match="No step follows 'dead' of 's'"):
        dbn = ss.fit(ss.DAG([(ss.past("s"), "s")]), rows, sequence="id")
    with pytest.warns(ss.SepsetWarning) as caught:
        ss.forecast(dbn, rows, 1)
    assert "If 'id' tells several apart" in str(caught[-1].message)
