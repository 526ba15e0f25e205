"""Dask frames under `groupby`, `points` and datashader's canvas."""

import collections
import threading

import dask
import dask.dataframe as dd
import datashader as ds
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reduc
import xarray as xr
from dask.dataframe.utils import clear_known_categories
from dask_chunks import Loads, computed, frame_of, partitioned
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_matches, to_value
from reduc import agg
from reduc.datashader import Canvas
from test_datashader import (
    MIXED,
    RECORDED,
    layout_of,
    mixed_frame,
    recorded_reduction,
    recorded_table,
)

FRAME = mixed_frame()
#: More partitions than one merge takes, with empty ones first, last and between.
SIZES = 0, 700, 1, 0, 299, 400, 600, 1, 500, 499, 0
RANGES = {"x_range": (0.0, 3.0), "y_range": (0.0, 900.0)}
CANVAS = {"width": 23, "height": 17}


def assert_as_in_memory(call, lazy, frame=FRAME):
    """`call` gives a tuple of results."""
    for actual, expected in zip(computed(call(lazy)), call(frame), strict=True):
        assert_matches(actual, to_value(expected))


def first_and_last():
    """The twelve forms, as reduc's reducers."""
    selectors = [
        agg.first("value"),
        agg.last("value"),
        agg.first_n("value", n=3),
        agg.last_n("value", n=3),
    ]
    rows = map(agg.where, selectors)
    return *selectors, *rows, *(agg.where(each, "byte") for each in selectors)


def in_pixels(reducers, **keywords):
    return lambda data: reduc.points(
        "x", "y", reducers, data=data, **CANVAS, **keywords
    )


# Reading


@pytest.mark.parametrize(
    "ranges, reads", [(RANGES, 1), ({"x_range": (0.0, 3.0)}, 2), ({}, 2)], ids=str
)
def test_a_partition_is_read_once_and_once_more_for_ranges(ranges, reads):
    loads, call = Loads(), in_pixels(first_and_last(), **ranges)
    lazy = partitioned(FRAME, SIZES, load=loads)
    call(lazy)
    assert not loads.chunks
    assert_as_in_memory(call, lazy)
    assert sorted(collections.Counter(map(id, loads.chunks)).values()) == [reads] * len(
        SIZES
    )

    loads.chunks.clear()
    Canvas(23, 17, **ranges).points(lazy, "x", "y", ds.where(ds.last_n("value", 3)))
    assert len(loads.chunks) == reads * len(SIZES)


def test_finding_the_bins_takes_no_further_pass():
    loads = Loads()
    meta = clear_known_categories(FRAME.iloc[:0])
    lazy = partitioned(FRAME, SIZES, meta=meta, load=loads)
    reducers = agg.by("kind"), agg.where(agg.last("value"))
    assert_as_in_memory(lambda data: reduc.groupby("byte", reducers, data=data), lazy)
    assert len(loads.chunks) == len(SIZES)


@pytest.mark.parametrize("filesystem", ["fsspec", "arrow"])
def test_only_the_columns_in_use_are_read_from_parquet(
    filesystem, tmp_path, monkeypatch
):
    for index in range(3):
        part = FRAME.iloc[1000 * index :][:1000]
        part.to_parquet(tmp_path / f"{index}.parquet", index=False)
    lazy = dd.read_parquet(tmp_path, filesystem=filesystem)
    # The readers differ in the order of the files.
    frame = lazy.compute()

    read, convert = [], pa.pandas_compat.table_to_dataframe

    def spy(options, table, *arguments, **keywords):
        if threading.current_thread() is not threading.main_thread():
            read.append((sorted(table.column_names), len(table)))
        return convert(options, table, *arguments, **keywords)

    monkeypatch.setattr(pa.pandas_compat, "table_to_dataframe", spy)
    assert_as_in_memory(in_pixels(first_and_last(), **RANGES), lazy, frame)
    assert all(names == ["byte", "value", "x", "y"] for names, _ in read)
    assert sum(rows for _, rows in read) == len(FRAME)


def test_positions_count_the_rows_of_a_filtered_frame():
    def call(data):
        data = data[data.small > 0]
        return reduc.groupby(data.byte % 5, (agg.where(agg.max(data.value * 2)),), 5)

    assert_as_in_memory(call, partitioned(FRAME, SIZES))


def test_series_and_lazy_ranges():
    def call(data):
        x_range = data.x.min(), data.x.max() / 2
        return (
            reduc.points(data.x, data.y, x_range=x_range, **CANVAS),
            reduc.nanargmax(data.value),
            reduc.ifelse(data.small > 0, data.value, data.value.max()),
            reduc.nanmin(data[["x", "value"]], axis=0),
        )

    assert_as_in_memory(call, partitioned(FRAME, SIZES))


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]"])
def test_nullable_columns(dtype):
    columns = {"k": [0, None, 2, 2, 0], "v": [None, 9, 2**53, 2**53 + 1, None]}
    lazy = partitioned(pd.DataFrame(columns, dtype=dtype), (2, 0, 1, 2))
    reducers = agg.max("v"), agg.where(agg.max("v"))
    top, row = computed(reduc.groupby("k", reducers, data=lazy))
    assert top.tolist() == [None, None, 2**53 + 1]
    assert row.tolist() == [-1, -1, 3]


def test_times_with_a_zone():
    times = pd.date_range("2020", periods=len(FRAME), freq="h", tz="Europe/Oslo")
    frame = FRAME.assign(time=times)
    reducers = agg.last("time"), agg.where(agg.max("value"), "time")
    assert_as_in_memory(in_pixels(reducers, **RANGES), partitioned(frame, SIZES), frame)


# Categories


def by_kind(*partitions, is_known=False):
    """Each partition is a string of kinds, and one of its categories."""
    frames, start = [], 0
    for kinds, categories in partitions:
        codes = [categories.find(kind) for kind in kinds]
        kind = pd.Categorical.from_codes(codes, pd.Index(list(categories), "str"))
        row = np.arange(start, start := start + len(kinds))
        frames.append(pd.DataFrame({"kind": kind, "row": row, "x": 0.5, "y": 0.5}))
    meta = frames[0].iloc[:0]
    return frame_of(frames, meta if is_known else clear_known_categories(meta))


DIFFERING = ("dbd", "db"), ("", "z"), ("ab?", "abe"), ("??", ""), ("cd", "cd")
DIGITS = agg.Reducer(lambda x: x, lambda p, q: 10 * p + q)


@pytest.mark.parametrize("fan_in", [2, 8])
def test_unknown_categories_come_in_order_of_first_mention(fan_in):
    reducers = {
        "rows": agg.count(),
        "latest": agg.where(agg.last_n("row", n=2)),
        "fold": DIGITS("row", fill=-1),
    }
    with dask.config.set(split_every=fan_in):
        result = reduc.groupby(
            "kind", reducers, data=by_kind(*DIFFERING), labelled=True
        )
    assert list(result.kind) == list("dbaec")
    assert_array_equal(result["rows"], [3, 2, 1, 0, 1])
    assert_array_equal(result["latest"], [[9, 2], [4, 1], [3, -1], [-1, -1], [8, -1]])
    assert_array_equal(result["fold"], [29, 14, 3, -1, 8])


def test_open_categories_under_bins_of_the_same_number():
    frame = FRAME.assign(half=FRAME.byte % 2, third=FRAME.byte % 3)

    def call(data):
        reducer = agg.by("half", agg.by("third", agg.where(agg.last("value"))))
        return (
            reduc.groupby("half", reducer, 2, data=data),
            reduc.points("x", "y", reducer, data=data, width=2, height=2, **RANGES),
        )

    assert_as_in_memory(call, partitioned(frame, SIZES), frame)


def test_a_size_leaves_room_for_unknown_categories():
    lazy = by_kind(*DIFFERING)
    counts = reduc.groupby("kind", agg.count(), 6, data=lazy)
    assert counts.shape == (6,)
    assert_array_equal(computed(counts), [3, 2, 1, 0, 1, 0])
    too_few = reduc.groupby("kind", agg.count(), 4, data=lazy)
    with pytest.raises(ValueError, match="past the end"):
        too_few.compute()


def test_known_categories_go_by_label():
    lazy = by_kind(("ca", "cba"), ("aab", "ab"), is_known=True)
    counts = reduc.groupby("kind", agg.count(), data=lazy)
    assert counts.shape == (3,)
    assert_array_equal(computed(counts), [1, 1, 3])


def test_a_category_outside_the_known_ones_is_an_error():
    counts = reduc.groupby("kind", agg.count(), data=by_kind(*DIFFERING, is_known=True))
    with pytest.raises(ValueError, match="category '[ac]'.*as_unknown"):
        counts.compute()


def test_a_canvas_sorts_unknown_categories():
    canvas = Canvas(1, 1, (0, 1), (0, 1))
    result = canvas.points(by_kind(*DIFFERING), "x", "y", ds.by("kind", ds.last("row")))
    assert list(result.kind) == list("abcde")
    assert_array_equal(result[0, 0], [3, 4, 8, 9, nan])


@pytest.mark.parametrize("ranges", [RANGES, {}], ids=str)
def test_labelled_results_hold_dask_arrays(ranges):
    call = in_pixels(agg.by("kind", agg.max("value")), labelled=True, **ranges)
    result = call(partitioned(FRAME, SIZES))
    assert result.chunks
    xr.testing.assert_identical(result.compute(), call(FRAME))


# datashader


@pytest.fixture(autouse=True)
def no_dask_frame_reaches_datashader(monkeypatch):
    def pipeline(source, *arguments, **keywords):
        assert isinstance(source, pd.DataFrame)
        return theirs(source, *arguments, **keywords)

    theirs = ds.core.bypixel.pipeline
    monkeypatch.setattr(ds.core.bypixel, "pipeline", pipeline)


@pytest.mark.parametrize("case", RECORDED["cases"], ids=lambda case: case["name"])
def test_datashader_s_answers_in_memory(case):
    frame, size = recorded_table(spacing=1), RECORDED["canvas"]
    lazy = partitioned(frame, (1, 0, 2) + (1,) * 6 + (len(frame) - 9,))
    canvas = Canvas(size["width"], size["height"], size["x_range"], size["y_range"])
    result = canvas.points(lazy, "x", "y", recorded_reduction(**case["spec"]))
    assert result.dims == tuple(case["dims"])
    expected = np.array(case["expected"], case["dtype"])
    assert_allclose(result.data, expected, rtol=1e-13, strict=True)


@pytest.mark.parametrize("ranges", [RANGES, {}], ids=str)
def test_a_summary_is_that_of_datashader_in_memory(ranges):
    ours = Canvas(23, 17, **ranges).points(partitioned(FRAME, SIZES), "x", "y", MIXED)
    theirs = ds.Canvas(23, 17, **ranges).points(FRAME, "x", "y", MIXED)
    assert_allclose(ours.spread, theirs.spread, rtol=1e-11, atol=1e-12)
    theirs.spread.values[...] = ours.spread.values
    xr.testing.assert_identical(ours, theirs)
    assert layout_of(ours) == layout_of(theirs)


TWO_COLUMNS = {"a": [nan, 1, 2, 3], "b": [10, 20, 30, nan]}


@pytest.mark.parametrize(
    "columns, reductions, expected",
    [
        (TWO_COLUMNS, [ds.first("a"), ds.first("b")], [1, 10]),
        (TWO_COLUMNS, [ds.max("a"), ds.min("b"), ds.where(ds.max("a"))], [3, 10, 3]),
        ({"a": [2**53, 2**53 + 1]}, [ds.where(ds.max("a"))], [1]),
        ({"a": [inf, -inf, 5]}, [ds.sum("a")], [nan]),
        ({"a": [-inf, -inf]}, [ds.max("a")], [-inf]),
        ({"a": pd.Categorical([0, None, None], [0, 1])}, [ds.by("a")], [[1, 0]]),
    ],
)
def test_faults_of_other_libraries_in_two_partitions(columns, reductions, expected):
    lazy = dd.from_pandas(pd.DataFrame(columns).assign(x=0.5, y=0.5), npartitions=2)
    summary = ds.summary(**dict(zip("pqr", reductions)))
    result = Canvas(1, 1, (0, 1), (0, 1)).points(lazy, "x", "y", summary)
    assert_array_equal([each[0, 0] for each in result.values()], expected)


# Errors

LAZY = partitioned(FRAME, SIZES)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: reduc.sum(LAZY.x), TypeError, "nan form"),
        (lambda: reduc.reduce(agg.sum("z"), data=LAZY), KeyError, "z"),
        (lambda: reduc.reduce(agg.sum("kind"), data=LAZY), TypeError, "categorical"),
        (lambda: reduc.groupby("unused", agg.count(), data=LAZY), TypeError, "unused"),
        (lambda: reduc.ifelse(LAZY.x, FRAME.y, 0), ValueError, "one frame"),
        (lambda: in_pixels(agg.count(), x_range=(2, 1))(LAZY), ValueError, "x range"),
    ],
)
def test_a_mistake_in_the_arguments_is_raised_at_once(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_columns_of_frames_that_are_cut_otherwise_are_refused():
    a, b = (partitioned(FRAME, sizes).x for sizes in [(1, 2999), (2999, 1)])
    with pytest.raises(ValueError, match="cut alike"):
        reduc.nanmean(a, weights=b).compute()
