"""Columns by name from dicts, pandas, Polars and Arrow, and results with labels."""

import collections
import itertools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reduc
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from reduc import Accumulator, agg

KINDS = ["ant", "bee", "cat"]
ROWS = 60
CANVAS = {"width": 4, "height": 3, "x_range": (0, 4), "y_range": (0, 3)}


def make_columns():
    """As lists, with None for a null. Those of `k` and `v` are in late rows only."""
    rng = np.random.default_rng(0)

    def with_nulls(values):
        is_null = (rng.random(ROWS) < 0.3) & (np.arange(ROWS) >= 20)
        return np.where(is_null, None, values).tolist()

    return {
        "x": (rng.random(ROWS) * 4).tolist(),
        "y": (rng.random(ROWS) * 3).tolist(),
        "w": rng.integers(1, 5, ROWS).tolist(),
        "id": (2**60 + np.arange(ROWS)).tolist(),
        "flag": (rng.random(ROWS) < 0.7).tolist(),
        "k": with_nulls(np.arange(ROWS) * 7 % 5),
        "v": with_nulls(rng.permutation(ROWS)),
        "kind": with_nulls([*KINDS, *rng.choice(KINDS, ROWS - len(KINDS))]),
    }


COLUMNS = make_columns()
RECORDS = [dict(zip(COLUMNS, row)) for row in zip(*COLUMNS.values())]


def as_dict(columns):
    def to_array(values):
        missing = [value is None for value in values]
        filled = np.array([99 if value is None else value for value in values])
        return np.ma.array(filled, mask=missing) if any(missing) else filled

    arrays = {name: to_array(columns[name]) for name in columns if name != "kind"}
    return arrays | {"kind": pd.Categorical(columns["kind"], KINDS)}


def as_pandas(columns):
    frame = pd.DataFrame(columns, index=np.arange(ROWS)[::-1] * 0.5)
    return frame.astype({"k": "Int8", "v": "Int64", "kind": "category"})


def as_polars(columns, kind=pl.Categorical):
    # Categoricals share one numbering, which this makes unlike that of KINDS.
    others = pl.Series(["zebra", "cat", "yak", "ant"], dtype=pl.Categorical)
    frame = pl.DataFrame(columns, schema_overrides={"kind": kind})
    del others
    return frame


def in_chunks(values, *cuts):
    """Each chunk of strings has a dictionary of its own."""
    whole, bounds = pa.array(values), [0, *cuts, len(values)]
    chunks = [whole[start:stop] for start, stop in itertools.pairwise(bounds)]
    if whole.type == pa.string():
        chunks = [chunk.dictionary_encode() for chunk in chunks]
    return pa.chunked_array(chunks)


def as_arrow(columns):
    return pa.table({name: in_chunks(values) for name, values in columns.items()})


def as_chunked_arrow(columns):
    """No two columns are cut alike. Some chunks are empty, and one column is whole."""
    cuts = [(), (0, 1), (9, 9, 41), (59,), (3, 11), (5, 33), (17, 60), (4, 30, 31)]
    return pa.table(
        {name: in_chunks(columns[name], *at) for name, at in zip(columns, cuts)}
    )


def as_chunked_polars(columns):
    frame = as_polars(columns)
    return pl.concat([frame[:7], frame[7:38], frame[38:]], rechunk=False)


def as_mixture(columns):
    frames = [as_dict, as_chunked_arrow, as_pandas, as_chunked_polars]
    return {name: frames[i % 4](columns)[name] for i, name in enumerate(columns)}


SOURCES = {
    "dict": as_dict,
    "pandas": as_pandas,
    "pandas on Arrow": lambda c: as_chunked_arrow(c).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "Polars": as_polars,
    "Polars with an Enum": lambda c: as_polars(c, pl.Enum(KINDS)),
    "Polars in chunks": as_chunked_polars,
    "Arrow table": as_arrow,
    "Arrow batch": lambda c: as_arrow(c).to_batches()[0],
    "Arrow in chunks": as_chunked_arrow,
    "mixture": as_mixture,
}


@pytest.fixture(params=SOURCES)
def frame(request):
    return SOURCES[request.param](COLUMNS)


def rows_where(**wanted):
    return [r for r in RECORDS if all(r[name] == wanted[name] for name in wanted)]


def with_value(records):
    return [record for record in records if record["v"] is not None]


def total(records):
    return sum(record["v"] for record in with_value(records))


# Each source


def test_groupby_reads_every_operand_by_name(frame):
    actual = reduc.groupby(
        "k",
        {
            "rows": agg.count(),
            "mean": agg.mean("v", weights="w"),
            "top": agg.where(agg.max("v"), "id"),
            "last": agg.where(agg.last("v")),
        },
        data=frame,
        where="flag",
    )
    groups = [rows_where(k=k, flag=True) for k in range(5)]
    assert actual["rows"].tolist() == [len(group) for group in groups]
    for k, group in enumerate(map(with_value, groups)):
        values, weights = ([record[name] for record in group] for name in "vw")
        assert actual["mean"][k] == pytest.approx(np.average(values, weights=weights))
        assert actual["top"][k] == max(group, key=lambda record: record["v"])["id"]
        assert actual["last"][k] == RECORDS.index(group[-1])


def test_a_categorical_as_keys_and_as_codes(frame):
    sums = reduc.groupby("kind", agg.by("k", agg.sum("v")), data=frame, labelled=True)
    assert sums.dims == ("kind", "k")
    assert sums["kind"].values.tolist() == KINDS
    expected = [[total(rows_where(kind=kind, k=k)) for k in range(5)] for kind in KINDS]
    assert sums.values.tolist() == expected
    counts = reduc.reduce(agg.by("kind"), data=frame)
    assert counts.tolist() == [len(rows_where(kind=kind)) for kind in KINDS]


def test_points_with_automatic_ranges(frame):
    image = reduc.points("x", "y", width=4, height=3, data=frame, labelled=True)
    x, y = COLUMNS["x"], COLUMNS["y"]
    assert image.attrs == {"x_range": (min(x), max(x)), "y_range": (min(y), max(y))}
    assert_array_equal(image, np.histogram2d(y, x, (3, 4))[0])


def test_reduce_with_a_fold_and_a_mask_of_its_own(frame):
    horner = agg.Reducer(lambda v, w: v * w, lambda p, q: (3 * p + q) % 1009)
    actual = reduc.reduce(horner("v", "w", where="flag"), data=frame)
    expected, *others = (r["v"] * r["w"] for r in with_value(rows_where(flag=True)))
    for product in others:
        expected = (3 * expected + product) % 1009
    assert actual == expected


def test_columns_may_be_given_in_place_of_names(frame):
    sums = reduc.groupby(frame["kind"], agg.sum(frame["v"]))
    assert sums.tolist() == [total(rows_where(kind=kind)) for kind in KINDS]


def test_a_trace_may_capture_a_frame(frame):
    scaled = reduc.jit(lambda s: s * reduc.groupby("kind", agg.sum("v"), data=frame))
    assert scaled(2).tolist() == [2 * total(rows_where(kind=kind)) for kind in KINDS]


def test_a_frame_of_no_rows(frame):
    if isinstance(frame, dict):
        empty = {name: column[:0] for name, column in as_dict(COLUMNS).items()}
    else:
        empty = frame.head(0) if hasattr(frame, "head") else frame[:0]
    assert reduc.groupby("k", agg.sum("v"), data=empty).shape == (0,)
    assert not reduc.groupby("kind", agg.sum("v"), 3, data=empty).any()
    image = reduc.points("x", "y", width=2, height=1, data=empty, labelled=True)
    assert image.values.tolist() == [[0, 0]]
    assert image.x_range == (-1, 1)


def test_one_reducer_serves_any_number_of_frames():
    reducer = agg.by("k", agg.max("v"))
    assert reduc.reduce(reducer, data={"k": [1, 0], "v": [3, 4]}).tolist() == [4, 3]
    assert reduc.reduce(reducer, data={"k": [0], "v": [0.5]}).tolist() == [0.5]


def test_names_may_stand_for_traced_values():
    @reduc.jit
    def sums(k, v):
        return reduc.groupby("k", agg.sum("twice"), 2, data={"k": k, "twice": 2 * v})

    assert sums([1, 1], [3, 4]).tolist() == [0, 14]


def test_only_the_named_columns_are_touched():
    class Watched(dict):
        def __getitem__(self, name):
            assert name != "other"
            return super().__getitem__(name)

    assert reduc.reduce(agg.sum("v"), data=Watched(v=[1, 2], other=None)) == 3


TIMES = pd.to_datetime(["2021-03-04", "2020-01-01", "2022-01-01"], utc=True)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table, pl.from_pandas])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_times_are_in_utc_and_a_fill_takes_their_unit(zone, convert):
    frame = convert(pd.DataFrame({"t": TIMES.tz_convert(zone)}))
    keys, fill = pa.chunked_array([[0], [0, 2]]), np.datetime64("1999")
    actual = reduc.groupby(keys, agg.min("t", fill=fill), data=frame)
    assert_array_equal(actual, np.array(["2020", "1999", "2022"], "M8[Y]"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: pa.chunked_array([x[:1], x[1:]]),
        pl.from_arrow,
        pd.arrays.ArrowExtensionArray,
    ],
)
def test_dates_are_days(convert):
    days = convert(pa.array([2**31 - 1, None, -3, None], pa.date32()))
    expected = np.array([2**31 - 1, -3, "NaT"], "M8[D]")

    def earliest(keys, days):
        # Unlike a NaT, a null is still skipped.
        return reduc.groupby(keys, agg.min(days, skip="missing"), 3)

    assert_array_equal(earliest(np.array([0, 0, 1, 2]), days), expected, strict=True)
    accumulator = Accumulator(earliest)
    accumulator.update([0], days[:1])
    accumulator.update([0, 1, 2], days[1:])
    assert_array_equal(accumulator.result(), expected, strict=True)


# Chunks


def test_chunks_stream_into_out_and_with_keepdims():
    table, out = as_chunked_arrow(COLUMNS), np.zeros(5)
    assert reduc.groupby("k", agg.sum("v"), data=table, out=out) is out
    assert out.tolist() == [total(rows_where(k=k)) for k in range(5)]
    kept = reduc.reduce(agg.sum("v"), axis=0, keepdims=True, data=table)
    assert kept.tolist() == [total(RECORDS)]


def test_an_initial_as_long_as_the_columns_is_not_cut_with_them():
    keys, values = in_chunks([2, 0, 2], 1), in_chunks([1, 2, 3], 2)
    reducer = agg.sum(values, initial=np.array([10, 20, 30]))
    assert reduc.groupby(keys, reducer).tolist() == [12, 20, 34]


def test_chunks_that_cannot_stream_are_joined():
    kinds, matrix = in_chunks(["b", "a", "a"], 1), np.arange(6).reshape(2, 3)
    assert reduc.groupby(kinds, agg.sum(matrix), axis=1).tolist() == [[0, 3], [3, 9]]
    column = in_chunks([1, None, 3], 2)
    assert reduc.reduce(agg.sum(column), axis=()).tolist() == [1, 0, 3]
    with pytest.raises(ValueError, match="3.*2|2.*3"):
        reduc.groupby(kinds, agg.sum([1, 2]))


def test_the_kind_of_result_does_not_depend_on_the_chunks():
    for values in ([1.0, 2.0], [1.0, None]):
        whole, chunked = (
            reduc.groupby([0, 1], agg.sum(x, skip="none"))
            for x in (pa.array(values), in_chunks(values, 1))
        )
        assert repr(chunked) == repr(whole)


def test_a_dictionary_with_nulls_repeats_and_unused_entries():
    def chunk(indices, dictionary):
        return pa.DictionaryArray.from_arrays(pa.array(indices, pa.uint8()), dictionary)

    keys = pa.chunked_array(
        [chunk([0, 1, 2, None], ["b", None, "b"]), chunk([1, 1, 2], ["c", "a", "b"])]
    )
    counts = reduc.groupby(keys, agg.count(), labelled=True)
    assert counts.to_series().to_dict() == {"b": 3, "c": 0, "a": 2}


@pytest.mark.parametrize(
    "dictionary, expected",
    [
        (pa.array([np.nan, 0.5, 0.5]), {0.5: 2}),
        (pa.array(["b", None, "a"], pa.string_view()), {"b": 1, "a": 1}),
        (pa.nulls(3), {}),
    ],
    ids=["NaN", "views", "only nulls"],
)
def test_dictionaries_of_other_types(dictionary, expected):
    keys = pa.DictionaryArray.from_arrays([0, 1, 2], dictionary)
    counts = reduc.groupby(keys, agg.count(), labelled=True)
    assert counts.to_series().to_dict() == expected


def test_codes_count_and_not_the_values_of_numeric_categories():
    keys = pd.Series(pd.Categorical([10, 30, None, 30], [30, 20, 10]))
    assert reduc.groupby(keys, agg.count(), 4).tolist() == [2, 0, 1, 0]


@pytest.mark.parametrize(
    "use",
    [
        lambda k: reduc.groupby(k, agg.max(k)),
        lambda k: reduc.nanmax(k.to_frame()),
        reduc.jit(lambda k: reduc.groupby(k, agg.count(), 3)),
        Accumulator(lambda k: reduc.groupby(k + 0, agg.count(), 3)).update,
    ],
    ids=["value", "matrix", "jit", "expression"],
)
def test_a_categorical_never_stands_for_its_values(use):
    with pytest.raises(TypeError, match="categorical can only be the keys.*codes"):
        use(pd.Series([1, 2, 2], dtype="category"))


def test_polars_needs_neither_arrow_nor_pandas(fresh_python):
    printed = fresh_python("""
        import sys
        sys.modules.update(pyarrow=None, pandas=None, xarray=None)
        import polars as pl, reduc
        frame = pl.DataFrame({"k": ["b", None, "a"], "v": [1, 2, None]})
        frame = pl.concat([frame.cast({"k": pl.Categorical})] * 2, rechunk=False)
        print(reduc.groupby("k", reduc.agg.sum("v"), data=frame).tolist())
    """)
    assert printed == "[0, 2]"


# No copies

MANY_ROWS = 1 << 20


def large_table():
    numbers = np.arange(MANY_ROWS)
    codes = pa.array((numbers % 3).astype(np.int8), mask=numbers % 11 == 0)
    return pa.table(
        {
            "x": numbers * 0.5,
            "k": numbers % 5,
            "v": pa.array(numbers, mask=numbers % 7 == 0),
            "t": pa.array(numbers, pa.timestamp("us", "Europe/Paris")),
            "kind": pa.DictionaryArray.from_arrays(codes, KINDS),
        }
    )


def cut_unevenly(table):
    return pa.table(
        {
            name: pa.chunked_array([*column[:cut].chunks, *column[cut:].chunks])
            for name, column, cut in zip(table.column_names, table, range(9, 999, 100))
        }
    )


LARGE_SOURCES = {
    "pandas": lambda table: table.to_pandas(),
    "nullable": lambda t: t.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get),
    "pandas on Arrow": lambda t: cut_unevenly(t).to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow in chunks": cut_unevenly,
    "Polars in chunks": lambda table: pl.concat(
        [pl.from_arrow(table).cast({"kind": pl.Enum(KINDS)})] * 2, rechunk=False
    ),
}


def peak_bytes(call):
    """Of Python's, NumPy's and Arrow's memory, in a call that is not the first."""
    call()
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    tracemalloc.start()
    try:
        call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return peak + pool.total_bytes_allocated() - before


@pytest.mark.parametrize("source", LARGE_SOURCES)
def test_no_column_is_copied(source):
    frame = LARGE_SOURCES[source](large_table())
    reducers = agg.by("kind", agg.where(agg.max("v"), "t")), agg.by("k")
    sums = Accumulator(lambda df: reduc.groupby("k", agg.sum("v"), 5, data=df))

    def calls():
        reduc.points("x", "x", reducers, width=4, height=4, data=frame)
        sums.update(frame)

    # The smallest copy would be of a bitmap.
    assert peak_bytes(calls) < MANY_ROWS // 8


def test_codes_that_must_change_are_copied_a_piece_at_a_time():
    rows = 12 * MANY_ROWS + 5
    codes = np.zeros(rows, np.int8)
    codes[-2:] = 1
    long = pa.DictionaryArray.from_arrays(codes, ["b", "a"])
    keys = pa.chunked_array([pa.DictionaryArray.from_arrays(codes[:1], ["a"]), long])
    reducers = agg.count(), agg.where(agg.last(True))
    counts, lasts = reduc.groupby(keys, reducers)
    assert (counts.tolist(), lasts.tolist()) == ([3, rows - 2], [rows, rows - 2])
    assert peak_bytes(lambda: reduc.groupby(keys, reducers)) < 2 * rows  # Not 4.


LABELS = [f"label {number}" for number in range(1 << 16)]
MANY_CATEGORIES = {
    "pandas": lambda: pd.Categorical(LABELS),
    "Arrow": lambda: pa.array(LABELS).dictionary_encode(),
    "Polars": lambda: pl.Series(LABELS, dtype=pl.Categorical),
    "Enum": lambda: pl.Series(LABELS, dtype=pl.Enum(LABELS)),
}


@pytest.mark.parametrize("source", MANY_CATEGORIES)
def test_labels_become_objects_only_when_they_are_new(source, monkeypatch):
    keys = MANY_CATEGORIES[source]()
    counts = Accumulator(lambda k: reduc.groupby(k, agg.count(), len(LABELS)))

    def calls():
        reduc.groupby(keys, agg.count())
        counts.update(keys)

    calls()
    monkeypatch.setattr("reduc._categories.to_list", None)
    calls()
    assert counts.result().tolist() == [2] * len(LABELS)


def test_saving_and_loading_copy_the_state_once_each():
    counts = Accumulator(lambda k: reduc.groupby(k, agg.count(), MANY_ROWS))
    counts.update([0])
    saved = counts.to_bytes()
    assert peak_bytes(counts.to_bytes) < 2.1 * len(saved)  # One is the result.
    assert peak_bytes(lambda: counts.load(saved)) < 1.1 * len(saved)


# Labels


def test_pixel_centres_and_ranges():
    data = {"lon": [0.5, 3.5], "mass": [2.0, 500.0]}
    axes = {"x_range": (0, 4), "y_range": (1, 1e4), "y_scale": "log"}
    image = reduc.points(
        "lon", "mass", width=4, height=2, data=data, labelled=True, **axes
    )
    assert image.dims == ("mass", "lon")
    assert_array_equal(image["lon"], [0.5, 1.5, 2.5, 3.5])
    assert_allclose(image["mass"], [10, 1000])
    assert image.attrs == {"x_range": (0, 4), "y_range": (1, 1e4)}
    assert image.values.tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]


def test_a_dict_gives_a_dataset():
    frame = as_pandas(COLUMNS)
    reducers = {"n": agg.count(), "hot": agg.by("kind", agg.max_n("x", 2))}
    labelled = reduc.points("x", "y", reducers, data=frame, labelled=True, **CANVAS)
    plain = reduc.points("x", "y", reducers, data=frame, **CANVAS)
    assert isinstance(labelled, xr.Dataset)
    assert (
        labelled.attrs == labelled["n"].attrs == {"x_range": (0, 4), "y_range": (0, 3)}
    )
    assert labelled["hot"].dims == ("y", "x", "kind", "n_2")
    assert_array_equal(labelled["n"], plain["n"])
    assert_array_equal(labelled["hot"].sel(kind="bee"), plain["hot"][:, :, 1])


def test_dims_that_differ_get_different_names():
    x = np.array([0.5, 1.5])
    reducers = {
        "a": agg.by([0, 1], agg.by([2, 0], agg.first_n(x, 1))),
        "b": agg.by([0, 2], agg.last_n(x, 2)),
        "c": agg.min_n(x, 1),
    }
    result = reduc.points(pd.Series(x, name="u"), x, reducers, labelled=True, **CANVAS)
    assert result["a"].dims == ("y", "u", "category", "category_2", "n")
    assert result["b"].dims == ("y", "u", "category_2", "n_2")
    assert result["c"].dims == ("y", "u", "n")
    assert result["a"].sel(category=1, category_2=0, y=1.5, u=1.5).item() == 1.5
    diagonal = reduc.points("u", "u", data={"u": x}, labelled=True, **CANVAS)
    assert diagonal.dims == ("u", "u_2")


def test_other_trees_keep_their_shape():
    Pair = collections.namedtuple("Pair", "rows ends")
    ends = agg.Reducer(
        lambda x: {"lo": x, "hi": x},
        lambda p, q: {
            "lo": np.minimum(p["lo"], q["lo"]),
            "hi": np.maximum(p["hi"], q["hi"]),
        },
    )
    result = reduc.groupby([0, 0], Pair(agg.count(), ends([4.0, 2.0])), labelled=True)
    assert result.rows.dims == ("group",)
    assert result.ends.sel(group=0).to_array().values.tolist() == [2, 4]


def test_the_categories_of_pandas_keep_their_type():
    bands = pd.cut(pd.Series([1, 7, 8], name="band"), [0, 5, 10])
    counts = reduc.groupby(bands, agg.count(), labelled=True)
    assert counts.sel(band=6).item() == 2


@pytest.mark.parametrize(
    "axis, dims",
    [
        (None, ("group", "category", "dim_2", "dim_3", "n")),
        (1, ("dim_0", "group", "category", "dim_3", "n")),
        (-1, ("dim_0", "dim_1", "group", "category", "n")),
        ((-1, 1), ("dim_0", "group", "category", "n")),
    ],
    ids=str,
)
def test_the_bins_take_the_place_of_the_axis(axis, dims):
    keys = np.zeros((2,) * np.size(axis), int)
    reducer = agg.by(keys, agg.max_n(np.ones((2, 2, 2)), 5), 4)
    result = reduc.groupby(keys, reducer, 3, axis=axis, labelled=True)
    assert result.dims == dims
    assert [result.sizes[dim] for dim in ("group", "category", "n")] == [3, 4, 5]


def test_a_climatology_keeps_the_names_of_xarray():
    time = pd.date_range("2001", periods=30, freq="MS")
    values = np.random.default_rng(0).random((2, 30, 3))
    field = xr.DataArray(values, {"time": time}, ("lat", "time", "lon"))
    month = field["time"].dt.month
    means = reduc.groupby(month, agg.mean(field), axis=1, labelled=True)
    xr.testing.assert_allclose(means[:, 1:], field.groupby(month).mean())
    with pytest.raises(ValueError, match="time.*lat.*axis"):
        reduc.groupby(month, agg.mean(field))


def test_a_missing_integer_needs_a_fill():
    with pytest.raises(ValueError, match="fill"):
        reduc.groupby([1], agg.max([2**60 + 1]), labelled=True)
    for keys, fill in ([1], 0), ([0], None):
        filled = reduc.groupby(keys, agg.max([2**60 + 1]), fill=fill, labelled=True)
        assert filled.values[-1].item() == 2**60 + 1


# Accumulators


def sums_by_kind(df):
    return reduc.groupby("kind", agg.sum("v"), 3, data=df)


def test_a_parameter_may_be_a_frame(frame):
    def function(df, scale):
        reducer = agg.by(df["kind"], agg.sum(df["v"] * scale), 3)
        return reduc.groupby("k", reducer, 5, data=df, where="flag")

    accumulator = Accumulator(function)
    for scale in (1, 10):
        accumulator.update(frame, np.full(ROWS, scale))
    assert accumulator.rows == 2 * ROWS
    assert accumulator.categories == {"kind": KINDS}
    assert accumulator.result().tolist() == [
        [11 * total(rows_where(k=k, kind=kind, flag=True)) for kind in KINDS]
        for k in range(5)
    ]


def test_frames_of_each_library_in_turn_and_nulls_that_come_late():
    accumulator = Accumulator(sums_by_kind)
    accumulator.update(as_arrow(COLUMNS)[:10])
    accumulator.update(as_polars(COLUMNS)[10:30])
    accumulator.update(as_pandas(COLUMNS).iloc[30:45])
    accumulator.update({name: x[45:] for name, x in as_dict(COLUMNS).items()})
    assert accumulator.result().tolist() == [total(rows_where(kind=k)) for k in KINDS]


def fed(*labels):
    """Each label's row has the value 1, and each string of them is a chunk."""
    accumulator = Accumulator(sums_by_kind)
    for chunk in labels:
        accumulator.update({"kind": pd.Categorical([*chunk]), "v": [1] * len(chunk)})
    return accumulator


def held(accumulator):
    return dict(zip(accumulator.categories["kind"], accumulator.result().tolist()))


def test_chunks_with_other_categories_go_by_label():
    accumulator = fed("ccb", "ac", "b")
    assert list(held(accumulator).items()) == [("b", 2), ("c", 3), ("a", 1)]


def test_categories_may_outgrow_the_bins_and_the_type_of_the_codes():
    accumulator = fed("ab")
    labels = [f"{number:03}" for number in range(300)]
    chunk = {"kind": pd.Categorical(labels), "v": np.arange(300)}
    with pytest.raises(ValueError, match="key"):
        accumulator.update(chunk)
    assert held(accumulator) == {"a": 1, "b": 1}
    accumulator.grow(302)
    accumulator.update(chunk)
    assert held(accumulator) == {"a": 1, "b": 1} | dict(zip(labels, range(300)))


def test_a_jitted_function_takes_categorical_chunks():
    accumulator = Accumulator(reduc.jit(lambda k: reduc.groupby(k, agg.count(), 2)))
    for chunk in ([30], [10, 30]):
        accumulator.update(pd.Categorical(chunk))
    assert accumulator.categories == {"k": [30, 10]}
    assert accumulator.result().tolist() == [2, 1]


def test_an_interrupt_leaves_the_labels_in_step_with_the_bins(monkeypatch):
    def interrupted(*arguments):
        feed(*arguments)
        raise KeyboardInterrupt

    accumulator, feed = fed("a"), reduc._accumulator.feed
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("reduc._accumulator.feed", interrupted)
        accumulator.update({"kind": pd.Categorical(["b"]), "v": [1]})
    for label in "cb":
        accumulator.update({"kind": pd.Categorical([label]), "v": [5]})
    assert (accumulator.rows, held(accumulator)) == (3, {"a": 1, "c": 5, "b": 5})


def test_merging_needs_bins_that_mean_the_same():
    accumulator = fed("ab")
    accumulator.merge(fed("abcc"))
    accumulator.merge(fed("a"))
    with pytest.raises(ValueError, match="bin 1 of 'kind' is 'b' in one and 'c'"):
        accumulator.merge(fed("ac"))
    assert held(accumulator) == {"a": 3, "b": 2, "c": 2}


def test_an_empty_first_chunk_settles_the_order_for_a_merge():
    first, second = fed(), fed()
    for accumulator, label in (first, "c"), (second, "a"):
        accumulator.update({"kind": pd.Categorical([], [*"abc"]), "v": np.int64([])})
        accumulator.update({"kind": pd.Categorical([label]), "v": [1]})
    first.merge(second)
    assert held(first) == {"a": 1, "b": 0, "c": 1}


def test_a_frame_of_nullable_columns_as_a_matrix():
    matrix = pd.DataFrame({"a": [1, None], "b": [2, 3]}, dtype="Int64")
    accumulator = Accumulator(lambda rows: reduc.nansum(rows, axis=0))
    accumulator.update(matrix[:1])
    accumulator.update(matrix[1:])
    assert accumulator.result().tolist() == [1, 5]


def test_categories_and_plain_keys_do_not_mix():
    plain, chunk = Accumulator(sums_by_kind), {"kind": np.int32([0]), "v": [1]}
    plain.update(chunk)
    mixtures = (
        (fed("a").merge, plain),
        (plain.merge, fed("a")),
        (fed("a").update, chunk),
    )
    for add, other in mixtures:
        with pytest.raises(TypeError, match="'kind' is categorical in some"):
            add(other)


def test_categories_are_saved():
    loaded = fed("c")
    loaded.load(fed("cb").to_bytes())
    for accumulator in (loaded, pickle.loads(pickle.dumps(fed("cb")))):
        accumulator.update({"kind": pd.Categorical(["c"]), "v": [5]})
        assert held(accumulator) == {"b": 1, "c": 6}


@pytest.mark.parametrize("labels", [TIMES, [(1, 2), (3, 4)]], ids=["times", "tuples"])
def test_categories_that_only_a_pickle_can_hold(labels):
    accumulator = fed(labels)
    with pytest.raises(TypeError, match="strings or numbers.*pickle"):
        accumulator.to_bytes()
    assert held(pickle.loads(pickle.dumps(accumulator))) == dict.fromkeys(labels, 1)


def latest(*chunks):
    accumulator = Accumulator(reduc.nanmax)
    for chunk in chunks:
        accumulator.update(chunk)
    return accumulator


def test_times_take_the_unit_of_the_first_chunk():
    first = latest(pa.array([1], pa.timestamp("ms")))
    loaded, merged = latest(), latest(np.array([], "M8[h]"))
    loaded.load(first.to_bytes())
    merged.merge(first)
    for accumulator in (loaded, merged, pickle.loads(pickle.dumps(first)), first):
        accumulator.update(pa.array([2, None], pa.timestamp("s")))
        accumulator.update(np.array([1000, "NaT"], "M8[us]"))
        accumulator.update(np.ma.array(np.array([2**62 + 1], "M8[ns]"), mask=True))
        assert_array_equal(accumulator.result(), np.datetime64(2000, "ms"), strict=True)


@pytest.mark.parametrize(
    "ticks, dtype",
    [(1, "datetime64[ns]"), (2**62, "datetime64[s]"), (1, "timedelta64[ms]")],
    ids=["rounded", "overflowing", "durations"],
)
def test_times_that_would_change_are_refused(ticks, dtype):
    accumulator, chunk = latest(np.array([5], "M8[ms]")), np.array([ticks], dtype)
    for add, other in (accumulator.update, chunk), (accumulator.merge, latest(chunk)):
        with pytest.raises(TypeError) as caught:
            add(other)
        assert dtype in str(caught.value) and "datetime64[ms]" in str(caught.value)
    assert accumulator.rows == 1


def summing(column, key="total"):
    return lambda df: {key: reduc.groupby(df[column] > 0, agg.sum(df[column]), 2)}


def test_the_kind_of_result_is_saved():
    first, second = Accumulator(summing("v")), Accumulator(summing("v"))
    first.update({"v": np.ma.array([1.0])})
    second.load(first.to_bytes())
    assert isinstance(second.result()["total"], np.ma.MaskedArray)


@pytest.mark.parametrize("function", [summing("w"), summing("v", "other")])
def test_other_names_make_another_program(function):
    ours, theirs = Accumulator(summing("v")), Accumulator(function)
    with pytest.raises(ValueError, match="another program"):
        ours.merge(theirs)
    with pytest.raises(ValueError, match="another program"):
        ours.load(theirs.to_bytes())


@pytest.mark.parametrize(
    "chunk, message",
    [
        ({"k": in_chunks([0, 1, 2], 2), "v": [1, 1, 1]}, "key"),
        (
            {"k": in_chunks([0, 1, 1], 2), "v": [1, 1]},
            r"rows: \(3,\), \(2,\)|\(2,\), \(3,\)",
        ),
    ],
)
def test_a_failure_in_a_later_piece_changes_nothing(chunk, message):
    accumulator = Accumulator(lambda df: reduc.groupby("k", agg.sum("v"), 2, data=df))
    accumulator.update({"k": pa.array([1]), "v": [5]})
    with pytest.raises(ValueError, match=message):
        accumulator.update(chunk)
    assert (accumulator.rows, accumulator.result().tolist()) == (1, [0, 5])


# Mistakes


def test_an_unknown_name_is_told_the_known_ones(frame):
    with pytest.raises(KeyError, match="no column 'V' among .*'x', 'y', .*'kind'"):
        reduc.groupby("k", agg.sum("V"), data=frame)


@pytest.mark.parametrize("convert", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_strings_is_named(convert):
    frame = convert({"city": ["Oslo", "Lima"], "k": [0, 1]})
    for size in (None, 2):
        with pytest.raises(TypeError, match="column 'city'.*categorical"):
            reduc.groupby("city", agg.count(), size, data=frame)
    with pytest.raises(TypeError, match="column 'city'"):
        reduc.groupby(in_chunks([0, 1], 1), agg.first("city"), data=frame)


@pytest.mark.parametrize(
    "call, error, message",
    [
        ("reduce(agg.sum('v'))", TypeError, "'v' names a column.*no data="),
        ("groupby('k', agg.count())", TypeError, "'k' names a column"),
        ("reduce(agg.sum('v'), data=np.ones(3))", TypeError, "not in a ndarray"),
        ("reduce(agg.sum('v'), data=pl.LazyFrame({'v': [1]}))", TypeError, "collect"),
        (
            "reduce(agg.sum('v'), data=pd.DataFrame(columns=['v', 'v']))",
            ValueError,
            "several",
        ),
        (
            "reduce(agg.sum('v'), data=dict.fromkeys(range(99)))",
            KeyError,
            r"29, \.\.\.]",
        ),
        ("reduce(agg.count(), data={'v': [1, 2]})", ValueError, "no column"),
        ("agg.sum('v', ddof=1)", TypeError, "sum.*'ddof'"),
        ("agg.where(agg.sum([1]))", (TypeError, ValueError), "not sum"),
        ("groupby(np.uint64([2**64 - 1]), agg.count())", MemoryError, "bins"),
        ("agg.by('k', 'v')", TypeError, "by takes a reducer"),
        ("groupby([0], agg.count(), labelled=True, out=np.ones(1))", TypeError, "out"),
        (
            "groupby(pd.Categorical(['a']), agg.count(), 2, labelled=True)",
            ValueError,
            "label 2 bins",
        ),
        (
            "points([0], [0], width=1, height=1, x_range=3)",
            TypeError,
            "x_range is a pair",
        ),
        (
            "jit(lambda k: groupby(k, agg.count(), 2, labelled=True))([0])",
            TypeError,
            "traced",
        ),
        (
            "jit(lambda df: reduce(agg.sum('v'), data=df))([0])",
            TypeError,
            "no column 'v'",
        ),
        ("Accumulator(lambda: 0)", TypeError, "parameter"),
        ("Accumulator(lambda df: sum(df['v'] + df))", TypeError, "'df' is used both"),
        ("Accumulator(lambda df: sum(df['v']['w']))", TypeError, "'v' is not a frame"),
        ("Accumulator(lambda x: sum(x[0]))", TypeError, "no elements"),
        (
            "Accumulator(lambda df: sum(df['v'])).update([1])",
            TypeError,
            "not in a list",
        ),
        (
            "Accumulator(lambda x, y=0: sum(x)).update([1], [2])",
            TypeError,
            r"\(x\).* 2",
        ),
        ("Accumulator(sum).merge([1])", TypeError, "not a list"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, vars(reduc) | {"np": np, "pd": pd, "pl": pl})


def test_importing_loads_no_optional_library(fresh_python):
    printed = fresh_python("""
        import sys, reduc
        reduc.points([0], [0], width=1, height=1)
        optional = {"datashader", "pandas", "polars", "pyarrow", "xarray"}
        print(optional & set(sys.modules), hasattr(reduc, "shader"))
    """)
    assert printed == "set() False"
