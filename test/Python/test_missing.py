"""NaN, masks and bitmaps: what is skipped, what is missing, and what is vacant."""

import guarded
import numpy as np
import oracle
import pyarrow as pa
import pytest
import reduc
from numpy import inf, nan
from numpy.testing import assert_array_equal
from oracle import assert_matches, assert_same_bits
from random_arrays import to_arrow, with_garbage
from reduc import agg

NAMES = "sum prod min max mean var std any all argmin argmax".split()
AGGREGATES = "count sum prod any all mean var logsumexp first last min max".split()


def masked(rows, dtype=float):
    """A masked array, from lists with None for what is missing."""
    objects = np.array(rows, object)
    missing = np.equal(objects, None)
    return np.ma.array(np.where(missing, 99, objects).astype(dtype), mask=missing)


def assert_lists(actual, expected):
    """Compares as lists, in which None is a missing result."""
    np.testing.assert_equal(np.ma.asarray(actual).tolist(), expected)


def reduce_each(names, x, **options):
    return reduc.reduce({name: getattr(agg, name)(x) for name in names}, **options)


def check_aggregates(x, names=AGGREGATES, **options):
    for name, actual in reduce_each(names, x, **options).items():
        print("checking", name)
        assert_matches(actual, oracle.aggregate(name, x, **options))


#: Rows with neither, a NaN, a missing element, and both.
FLAWED = masked([[1, 2, 4], [1, nan, 4], [1, 2, None], [None, nan, 4]])
SUMS = {
    "none": [7, nan, None, None],
    "missing": [7, nan, 3, nan],
    "nan": [7, 5, None, None],
    "both": [7, 5, 3, 4],
}
ENTRY_POINTS = {
    "mapreduce": ("none", lambda x, **k: reduc.mapreduce(None, np.add, x, **k)),
    "sum": ("missing", reduc.sum),
    "nansum": ("both", reduc.nansum),
    "agg.sum": ("both", lambda x, **k: reduc.reduce(agg.sum(x), **k)),
}


@pytest.mark.parametrize("default, total", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_skip_and_its_defaults(default, total):
    assert_lists(total(FLAWED, axis=1), SUMS[default])
    for skip, expected in SUMS.items():
        assert_lists(total(FLAWED, axis=1, skip=skip), expected)


@pytest.mark.parametrize("skip", SUMS)
def test_where_leaves_elements_out_under_every_skip(skip):
    where = masked([[1, 1, 0], [1, 0, 1], [1, 1, None], [0, None, 1]], bool)
    assert_lists(reduc.sum(FLAWED, axis=1, where=where, skip=skip), [3, 5, 3, 4])


def test_skip_tests_the_value_that_would_be_combined():
    x = np.array([4.0, -1.0, nan])
    assert reduc.jit(lambda x: reduc.nansum(np.sqrt(x)))(x) == 2
    assert reduc.jit(lambda x: reduc.nanmean(np.isnan(x)))(x) == 1 / 3


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("skip", SUMS)
def test_a_masked_slot_may_hold_any_bits(skip, axis):
    rng = np.random.default_rng(0)
    values = rng.uniform(0.9, 1.1, (70, 70)).astype(np.float32)
    values[rng.random(values.shape) < 0.005] = nan
    missing = rng.random(values.shape) < 0.01
    for garbage in [with_garbage(rng, values, missing), nan, inf, -inf, 0]:
        x = np.ma.array(np.where(missing, garbage, values), mask=missing)
        check_aggregates(x, axis=axis, skip=skip)


def test_a_masked_slot_does_not_trap_an_expression():
    x = np.ma.array([6, -(2**63), 5], mask=[0, 0, 0])
    y = np.ma.array([3, -1, 0], mask=[0, 1, 1])
    assert reduc.jit(lambda x, y: reduc.sum(x // y + x % y))(x, y) == 2


TRUTHS = [[1, None], [0, None], [None, None], [1, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    "function, operator, expected",
    [
        (reduc.any, np.bitwise_or, [True, None, None, True, False, True]),
        (reduc.all, np.bitwise_and, [None, False, None, False, False, True]),
    ],
)
def test_logic_is_three_valued(function, operator, expected):
    x = masked(TRUTHS, bool)
    assert_lists(function(x, axis=1, skip="none"), expected)
    assert_lists(function(x[:, ::-1], axis=1, skip="none"), expected)
    assert_lists(reduc.jit(lambda a, b: operator(a, b))(*x.T), expected)


def test_initial_settles_three_valued_logic():
    x = masked([None, None], bool)
    assert reduc.any(x, skip="none", initial=True) is np.True_
    assert reduc.all(x, skip="none", initial=False) is np.False_
    assert reduc.any(x, skip="none", initial=False) is np.ma.masked


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_one_nan_at_any_position_propagates(dtype):
    extremes = reduc.jit(lambda x: (x.min(), x.max(), x.argmin(), x.argmax()))
    for position in [*range(140), *range(3950, 4096)]:
        x = np.zeros(4096, dtype)
        x[position] = nan
        assert np.isnan(reduc.max(x)) and np.isnan(reduc.min(x))
        x[position::997] = nan
        np.testing.assert_equal(extremes(x), (nan, nan, position, position))


@pytest.mark.parametrize("length", [2, 300])
def test_skipping_is_a_flag_and_not_a_substituted_value(length):
    def after_skipped(last, skipped=nan, dtype=float):
        return masked([skipped] * (length - 1) + [last], dtype)

    assert reduc.nanargmax(after_skipped(-inf).data) == length - 1
    assert reduc.nanargmin(after_skipped(inf).data) == length - 1
    assert reduc.nanmax(after_skipped(-inf).data) == -inf
    assert reduc.argmax(after_skipped(-128, None, np.int8)) == length - 1
    assert reduc.reduce(agg.min(after_skipped(127, None, np.int8))) == 127
    assert reduc.reduce(agg.max(after_skipped(False, None, bool))) is np.False_


EMPTIED = {
    "count": 0,
    "sum": 0.0,
    "prod": 1.0,
    "any": False,
    "all": True,
    "mean": nan,
    "var": nan,
    "std": nan,
    "logsumexp": -inf,
    **dict.fromkeys(["first", "last", "min", "max"], nan),
}


@pytest.mark.parametrize(
    "x, options",
    [
        (np.full(300, nan), {}),
        (masked([None] * 3), {}),
        (pa.array([None] * 70, pa.float64()), {}),
        (np.ones(3), {"where": False}),
    ],
    ids=["nan", "masked", "arrow", "where"],
)
def test_an_emptied_slice_gives_init_or_the_empty_value_or_is_vacant(x, options):
    np.testing.assert_equal(reduce_each(EMPTIED, x, **options), EMPTIED)
    started = [
        f(x, initial=5) for f in (agg.count, agg.sum, agg.prod, agg.min, agg.max)
    ]
    assert reduc.reduce(started, **options) == [5] * 5
    filled = reduce_each(["sum", "mean", "first", "max"], x, fill=7, **options)
    np.testing.assert_equal(filled, {"sum": 0, "mean": nan, "first": 7, "max": 7})


@pytest.mark.parametrize("length", [1, 300])
def test_the_sign_of_a_sum_of_nothing(length):
    assert_same_bits(reduc.nansum(np.full((2, length), nan), axis=1), np.zeros(2))
    assert_same_bits(reduc.nansum(np.full((length, 2), nan), axis=0), np.zeros(2))


def test_each_type_has_its_vacant_result():
    where = np.array([[True, False], [False, False]])
    x = np.array([[3, 4], [5, 6]], np.uint8)
    times = x.astype("M8[D]")
    reducers = [agg.max(x), agg.max(x / 1), agg.where(agg.max(x)), agg.max(times)]
    integer, real, position, time = reduc.reduce(reducers, axis=1, where=where)
    assert_lists(integer, [3, None])
    assert_lists(real, [3, nan])
    assert_lists(position, [0, -1])
    assert_array_equal(time, np.array([3, "NaT"], "M8[D]"), strict=True)
    assert not any(map(np.ma.isMaskedArray, (real, position, time)))


@pytest.mark.parametrize(
    "fill, expected",
    [
        (9, np.array([3, 9], np.uint8)),
        (0.5, np.array([3, 0.5])),
        (np.int8(-1), np.array([3, -1], np.int16)),
        (np.array([7, 8], np.uint8), np.array([3, 8], np.uint8)),
    ],
)
def test_fill_promotes_with_the_result(fill, expected):
    x = np.array([[3], [0]], np.uint8)
    actual = reduc.max(x, axis=1, where=x > 0, fill=fill)
    assert type(actual) is np.ndarray
    assert_array_equal(actual, expected, strict=True)


def test_fill_does_not_hide_a_nan_or_missing_result():
    x = masked([[nan], [None], [1]])
    actual = reduc.max(x, axis=1, skip="none", where=[[1], [1], [0]], fill=0)
    assert_lists(actual, [nan, None, 0])


def test_min_count():
    x = masked([[1, 2, 3], [1, nan, 3], [None, nan, 3], [nan] * 3])
    totals = [6, 4, 3, 0]
    for least in range(5):
        expected = [t if 3 - row >= least else nan for row, t in enumerate(totals)]
        assert_lists(reduc.nansum(x, axis=1, min_count=least), expected)
    assert_lists(reduc.reduce(agg.count(x), 1, min_count=2), [3, 2, None, None])
    assert_lists(reduc.reduce(agg.where(agg.max(x)), 1, min_count=2), [2, 2, -1, -1])
    assert_lists(reduc.sum(np.empty((2, 0)), axis=1, min_count=1), [nan, nan])


@pytest.mark.parametrize("initial", [10, np.array([10.0, 10.0, 10.0])], ids=repr)
def test_initial_is_not_an_element_for_min_count(initial):
    x = np.array([[1, 2], [1, nan], [nan, nan]])
    assert_lists(reduc.nansum(x, axis=1, initial=initial, min_count=2), [13, nan, nan])
    assert_lists(reduc.nansum(x, axis=1, initial=initial, min_count=1), [13, 11, nan])


@pytest.mark.parametrize("function", [reduc.nanargmin, reduc.nanargmax])
def test_only_nanargmin_and_nanargmax_raise_on_an_emptied_slice(function):
    x = np.ones((300, 4))
    x[200] = nan
    with pytest.raises(ValueError):
        function(x, axis=1)
    with pytest.raises(ValueError):
        reduc.jit(lambda x: (x.sum(1), function(x, axis=1) + 1))(x)
    assert function(x, axis=1, fill=-5)[200] == -5
    assert_lists(function(x, axis=0), [0] * 4)
    plain = getattr(reduc, function.__name__.removeprefix("nan"))
    assert plain(x, axis=1, skip="nan")[200] == -1


@pytest.mark.parametrize("name", NAMES)
def test_numpy_s_names_agree_with_numpy_ma(name):
    x = masked([[1, 2, None], [None] * 3, [4, 0, 4]])
    expected = np.ma.array(getattr(x, name)(axis=1), mask=[0, 1, 0])
    assert_matches(getattr(reduc, name)(x, axis=1), oracle.to_value(expected))
    assert getattr(reduc, name)(x[1]) is np.ma.masked


def test_what_does_not_mask_an_all_masked_slice():
    x = masked([None, None])
    assert (
        reduc.count_nonzero(x) == reduc.sum(x, initial=0) == reduc.max(x, fill=0) == 0
    )
    assert reduc.reduce(agg.sum(x)) == reduc.sum(pa.array([None], pa.int8())) == 0


def test_weights_are_skipped_along_with_their_elements():
    x = masked([1, nan, None, 4, 50, 60])
    weights = masked([2, 1000, 1000, 1, nan, None])
    reducers = [f(x, weights=weights) for f in (agg.mean, agg.var)]
    assert reduc.reduce(reducers) == [2, 2]
    assert np.isnan(reduc.mean(x, weights=weights))
    assert reduc.nanmean(x, weights=weights, skip="nan") is np.ma.masked


def test_a_missing_result_feeds_the_next_stage_as_missing():
    x = masked([[1, None], [None, None], [5, 7]])
    assert reduc.jit(lambda x: x.sum(1).mean())(x) == 6.5
    assert reduc.jit(lambda x: reduc.ismissing(x.max(1) + 1).sum())(x) == 1


def test_a_masked_out_takes_the_mask_and_a_plain_one_needs_a_fill():
    x = masked([[1, 2], [None, None]], int)
    out = np.ma.array([8, 9], mask=[1, 0])
    assert_lists(reduc.max(x, axis=1, out=out), [2, None])
    assert_lists(reduc.max(x, axis=1, out=np.empty(2, int), fill=0), [2, 0])
    with pytest.raises((TypeError, ValueError), match="fill"):
        reduc.max(x, axis=1, out=np.empty(2, int))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"skip": "nans"}, "'nans'.*'both'"),
        ({"min_count": -1}, "negative"),
        ({"fill": np.zeros((2, 2))}, "fill has 2 dims"),
        ({"fill": np.zeros(3), "min_count": 1}, r"\(3,?\)"),
        ({"initial": np.ma.masked}, "missing"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        reduc.sum(np.ones((2, 2)), axis=0, **options)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float32", "int64"])
def test_arrow_slices_from_any_bit(dtype):
    rng = np.random.default_rng(1)
    missing = rng.random(1100) < 0.3
    values = with_garbage(rng, rng.integers(0, 3, 1100).astype(dtype), missing)
    whole = to_arrow(values, missing)
    for start in [*range(10), 63, 64, 65]:
        for length in (1, 70, 1021):
            x = whole.slice(start, length)
            check_aggregates(x, ["count", "sum", "max", "last"])
            assert_matches(reduc.ifelse(True, x, x), oracle.to_value(x))


@pytest.mark.parametrize("dtype", ["bool", "float32"])
def test_a_long_bitmap_is_split_among_threads(dtype):
    rng = np.random.default_rng(2)
    values = rng.integers(0, 100, 5_000_003, np.uint8).astype(dtype)
    missing = rng.random(values.size, np.float32) < 0.5
    x, present = to_arrow(values, missing, offset=5), values[~missing]
    count, total, last = reduc.reduce(
        (agg.count(x), agg.sum(x, dtype=int), agg.last(x))
    )
    assert (count, total, last) == (present.size, present.sum(dtype=int), present[-1])


def test_arrow_booleans_as_conditions_and_in_logic():
    flags = pa.array([None, True, False, None, True]).slice(1)
    x = np.array([[1, 2, 4, 8], [16, 32, 64, 128]])
    assert_lists(reduc.sum(x, axis=1, where=flags), [9, 144])
    assert_lists(reduc.ifelse(flags, x[0], 0), [1, 0, None, 8])
    assert reduc.any(flags, skip="none") and not reduc.all(flags, skip="none")
    assert reduc.any(flags.slice(1, 2), skip="none") is np.ma.masked


@pytest.mark.parametrize(
    "kind, dtype",
    [
        (pa.timestamp("ns"), "M8[ns]"),
        (pa.timestamp("s", "UTC"), "M8[s]"),
        (pa.duration("us"), "m8[us]"),
    ],
    ids=str,
)
def test_arrow_times(kind, dtype):
    x = pa.array([7, None, 2**53 + 1, -4, None], kind).slice(1)
    actual = reduc.reduce([agg.first(x), agg.min(x), agg.max(x), agg.last(x[:1])])
    expected = np.array([2**53 + 1, -4, 2**53 + 1, "NaT"], dtype)
    assert_array_equal(np.array(actual), expected, strict=True)


@pytest.mark.parametrize(
    "chunks",
    [[[1, None], [], [None, 5, 2]], [[1], [5, 2]], [[None], [None]], [[None, 3]]],
    ids=str,
)
@pytest.mark.parametrize("kind", [pa.int32(), pa.bool_()], ids=str)
def test_arrow_chunks_act_as_one_array(chunks, kind):
    x = pa.chunked_array(chunks, pa.int32()).cast(kind)
    whole = x.combine_chunks()
    assert_matches(reduc.sum(x), oracle.reduction("sum", whole))
    assert_matches(reduc.argmax(x), oracle.reduction("argmax", whole))


def test_an_arrow_column_with_no_chunks_is_empty():
    assert reduc.sum(pa.chunked_array([], pa.int32())) == 0


@pytest.mark.parametrize("place", [guarded.before_guard, guarded.after_guard])
@pytest.mark.parametrize("dtype", ["bool", "int8", "float64"])
def test_nothing_beyond_a_bitmap_or_mask_is_read(dtype, place):
    summary = reduc.jit(lambda x: (x.sum(), x.argmax(), reduc.ismissing(x)))

    def bitmap(flags):
        return place(np.packbits(flags, bitorder="little"))

    def check(end, offset):
        present, values = np.arange(end) % 3 != 1, np.ones(end, dtype)
        buffers = bitmap(present), bitmap(values) if dtype == "bool" else place(values)
        kind = pa.from_numpy_dtype(values.dtype)
        arrow = pa.Array.from_buffers(kind, end, list(map(pa.py_buffer, buffers)))
        for x in (arrow, np.ma.array(place(values), mask=place(~present))):
            total, first, missing = summary(x[offset:])
            assert (total, first) == (present[offset:].sum(), 0)
            assert_array_equal(missing, ~present[offset:])

    def check_all():
        for end in [7, 8, 9, 63, 64, 65, *range(1016, 1034)]:
            for offset in (0, 3, 6):
                check(end, offset)

    assert guarded.exit_code_of(check_all) == 0


def test_an_out_that_is_a_view_passes_its_mask_on():
    x = np.ma.array(np.arange(6.0).reshape(2, 3), mask=[[1, 0, 0], [1, 0, 1]])
    results = np.ma.masked_all((2, 3))
    reduc.sum(x, axis=0, out=results[0])
    assert results.tolist() == [[None, 5, 2], [None, None, None]]


@pytest.mark.parametrize("rows", [1, 3])
def test_fill_must_broadcast_to_the_result(rows):
    with pytest.raises(ValueError, match=rf"fill must.*\({rows}\) and \(4\)"):
        reduc.nanmax(np.ones((rows, 2)), axis=1, fill=np.ones(4))


def test_an_ndarray_as_where_leaves_an_integer_missing():
    highest = reduc.max(np.array([[1, 2]]), axis=0, where=np.array([True, False]))
    assert highest.tolist() == [1, None]
