"""Dask arrays: the answers under awkward chunks, and the graphs that give them."""

import functools
import operator
import pickle
import threading

import dask
import dask.array as da
import numpy as np
import pytest
import reduc
import xarray as xr
from dask_chunks import Loads, computed, cut
from ml_dtypes import bfloat16
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_matches, assert_same_bits, to_value
from reduc import _core, agg
from threads import using_threads

GRID = np.random.default_rng(0).integers(0, 4, (6, 7, 5))
#: Uneven, and with an empty chunk on each dim.
CHUNKS = (2, 0, 3, 1), (0, 4, 3), (1, 4, 0)


def assert_as_in_memory(function, *arrays):
    """Each array is a pair of one in memory and its chunks."""
    actual = computed(function(*(cut(x, *chunks) for x, chunks in arrays)))
    assert_matches(actual, to_value(function(*(x for x, _ in arrays))))
    return actual


# Faults of other libraries


@pytest.mark.parametrize(
    "rows, position", [([[0, 0, 9, 0], [9, 0, 0, 0]], 2), ([[0] * 4, [9, 0, 0, 0]], 4)]
)
def test_ties_go_to_the_first_in_row_major_order(rows, position):
    assert computed(reduc.argmax(da.from_array(np.array(rows), chunks=2))) == position


def test_an_empty_chunk_has_no_say_in_a_maximum():
    assert computed(reduc.max(cut([-3, -1, -2], (0, 2, 0, 1, 0)))) == -1


def test_the_spread_of_constant_columns_is_zero():
    rows = np.tile(np.float32([100, -100]), (10**6, 1))
    assert_array_equal(computed(reduc.std(da.from_array(rows, (300_000, 2)), 0)), 0)


# Accuracy


def test_float32_ones_sum_exactly():
    ones = np.broadcast_to(np.float32(1), (2 * 10**7, 2))
    total = computed(reduc.sum(cut(ones, (2**24, 1, 1, 1, 3_222_781), (2,)), axis=0))
    assert_same_bits(total, np.float32([2e7, 2e7]))


@pytest.mark.parametrize(
    "dtype, first", [("f2", 2**11), (bfloat16, 2**8), ("f4", 2**24)]
)
def test_a_sum_is_not_rounded_between_chunks(dtype, first):
    values = np.array([first] + [1] * 32, dtype)
    with dask.config.set(split_every=100):
        assert computed(reduc.sum(cut(values, (1,) * 33))) == first + 32


def test_bins_of_float32_add_in_float64():
    values = cut(np.float32([2**24, 1, 3e38, 3e38, 1, -3e38]), (4, 2))
    totals = reduc.groupby(np.array([0, 0, 1, 1, 0, 1]), agg.sum(values))
    assert_same_bits(computed(totals), np.float32([2**24 + 2, 3e38]))


def test_a_variance_is_stable_across_chunks():
    assert_allclose(computed(reduc.var(cut(1e9 + np.arange(3), (1, 1, 1)))), 2 / 3)
    values = np.random.default_rng(0).normal(290, 0.01, 20_000).astype("f4")
    for outlier in 0, 10_000:
        x = np.insert(values, outlier, 0)
        spread = computed(reduc.var(cut(x, (1,) + (500,) * 40)))
        assert_allclose(spread, x.var(dtype="f8"), rtol=1e-5)
    spread = computed(reduc.var(cut(values, (1, 499) * 40)))
    assert_allclose(spread, values.var(dtype="f8"), rtol=1e-5)


# Order


def append_digit(p, q):
    return 3 * p + q


def append_digits(p, q):
    return p[0] * q[1] + q[0], p[1] * q[1]


DIGITS = agg.Reducer(
    lambda x: (x, 3), append_digits, operator.itemgetter(0), order="associative"
)
IN_ORDER = {
    "argmin": lambda x: agg.where(agg.min(x)),
    "last": lambda x: agg.where(agg.last(x, where=GRID > 2)),
    "last_n": lambda x: agg.last_n(x, n=4),
    "max_n": lambda x: agg.where(agg.max_n(x, n=9)),
    "associative": DIGITS,
    "fold": agg.Reducer(lambda x: x, append_digit),
    "position": agg.Reducer(lambda x: x * reduc.position(), operator.add),
}


@pytest.mark.parametrize("name", IN_ORDER)
def test_elements_keep_their_order_over_several_dims(name):
    for axis in None, (1, 2):
        reduce = functools.partial(reduc.reduce, axis=axis)
        with dask.config.set(split_every=4):
            assert_as_in_memory(
                lambda x, f=reduce: f(IN_ORDER[name](x)), (GRID, CHUNKS)
            )


def test_a_fold_starts_from_its_init_and_goes_left_to_right():
    ones = cut(np.ones(17, int), (0, 5, 0, 11, 1))
    assert computed(reduc.mapreduce(None, operator.sub, ones, initial=0)) == -17
    assert computed(reduc.mapreduce(None, operator.sub, ones)) == -15


def test_a_long_fold_reads_each_chunk_once():
    loads = Loads()
    x = cut(GRID.ravel(), (3,) * 70, load=loads)
    reducers = IN_ORDER["fold"], IN_ORDER["argmin"]
    lazy, eager = (reduc.reduce([f(y) for f in reducers]) for y in (x, GRID))
    assert computed(lazy) == eager
    assert len(loads.chunks) == 70


def test_init_counts_once():
    ones = da.ones((5000, 2), dtype=int, chunks=(300, 1))
    assert_array_equal(computed(reduc.sum(ones, 0, initial=100)), [5100, 5100])
    starts = cut([100, 200], (2,))
    assert_array_equal(computed(reduc.sum(ones, 0, initial=starts)), [5100, 5200])


def test_positions_pass_32_bits():
    zeros = np.broadcast_to(np.int8(0), (2**32, 1))
    x = da.concatenate([cut(zeros, (2**31, 2**31), (1,)), np.int8([[0], [9]])])
    assert computed(reduc.argmax(x)) == 2**32 + 1


# Sizes


def test_no_elements_in_any_chunk():
    none = cut(np.ones(3), (1, 2))[cut(np.zeros(3, bool), (1, 2))]
    assert computed([reduc.sum(none), reduc.max(none, initial=4)]) == [0, 4]
    lazy = reduc.max(none)
    with pytest.raises(ValueError, match="no elements"):
        lazy.compute()
    with pytest.raises(ValueError, match="no elements"):
        reduc.max(cut(np.ones(0), (0, 0)))


def test_positions_count_the_rows_that_a_filter_left():
    rows = GRID.reshape(42, 5)
    keep = rows[:, 0] > 1
    left = cut(rows, (1, 20, 21), (2, 3))[cut(keep, (1, 20, 21))]
    assert np.isnan(left.shape[0])
    for axis in None, 0, 1:
        assert_array_equal(computed(reduc.argmax(left, axis)), rows[keep].argmax(axis))


def test_operands_are_cut_alike_and_broadcast():
    chosen = assert_as_in_memory(
        lambda c, a: reduc.ifelse(c, a, GRID[:, :, :1]),
        (GRID > 1, CHUNKS),
        (np.arange(5) / 2, [(2, 2, 1)]),
    )
    assert_array_equal(chosen, np.where(GRID > 1, np.arange(5) / 2, GRID[:, :, :1]))


def test_one_reduction_feeds_another():
    @reduc.jit
    def farthest(x):
        return reduc.argmax(abs(x - reduc.mean(x, axis=0)), axis=(1, 2))

    assert_as_in_memory(farthest, (GRID, CHUNKS))


def test_a_lazy_scalar_is_an_operand():
    x = cut(GRID, *CHUNKS)
    count = reduc.jit(lambda x, top: reduc.count_nonzero(x == top))(x, x.sum() % 4)
    assert computed(count) == (GRID == GRID.sum() % 4).sum()


# Kinds of chunk


@pytest.mark.parametrize("skip", ["missing", "none"])
def test_masked_chunks(skip):
    masked = np.ma.MaskedArray(GRID, (GRID == 3) | (np.arange(5) == 2))
    total = functools.partial(reduc.sum, axis=(0, 1), skip=skip)
    assert assert_as_in_memory(total, (masked, CHUNKS)).mask[2]


def test_a_masked_array_may_have_chunks_with_no_mask():
    x = da.concatenate([da.ma.masked_less(cut([1, 5], (2,)), 2), cut([3, 4], (1, 1))])
    assert computed(reduc.min(x)) == 3


def test_times():
    days = np.array(["2020-03", "NaT", "2019-07", "2021-01"], "M8[D]")
    x = cut(days, (1, 1, 0, 2))
    assert_same_bits(computed(reduc.nanmin(x)), days[2])
    assert np.isnat(computed(reduc.max(x)))
    latest = reduc.reduce(agg.where(agg.max(cut([1, 0, 7, 3], (3, 1))), x))
    assert_same_bits(computed(latest), days[2])


def test_xarray_stays_lazy():
    loads, values = Loads(), np.where(GRID == 0, nan, GRID)
    dims, coords = ("time", "y", "x"), {"season": ("time", [0, 1, 0, 1, 1, 0])}
    eager = xr.DataArray(values, coords, dims)
    lazy = eager.copy(data=cut(values, (2, 4), (4, 3), (5,), load=loads))
    means = lazy.reduce(reduc.nanmean, dim=("time", "x"))
    seasons = lazy.groupby("season").reduce(reduc.nanmax)
    unwrapped = reduc.nansum(lazy, axis=1)
    assert not loads.chunks
    xr.testing.assert_allclose(means.compute(), eager.mean(("time", "x")))
    xr.testing.assert_identical(seasons.compute(), eager.groupby("season").max())
    assert_array_equal(computed(unwrapped), np.nansum(values, axis=1))


def test_groups_along_an_axis():
    for size in None, 5:
        assert_as_in_memory(
            lambda keys, x, size=size: reduc.groupby(keys, agg.sum(x), size, axis=1),
            (np.array([0, 1, 0, -1, 3, 1, 0]), [(2, 2, 3)]),
            (GRID, CHUNKS),
        )


# The graph


def test_nothing_is_read_until_it_is_computed_and_then_once():
    loads = Loads()
    x = cut(GRID, *CHUNKS, load=loads)
    results = [
        reduc.nanstd(x, axis=0),
        reduc.ifelse(x, x, 7),
        reduc.mapreduce(None, append_digit, x, axis=1),
        reduc.reduce((agg.first(x), agg.max_n(x, n=2))),
    ]
    assert not loads.chunks
    computed(results)
    assert len(loads.chunks) == x.npartitions


def test_an_operand_in_memory_is_taken_as_it_was():
    weights = np.ones(2000)
    lazy = reduc.mapreduce(
        operator.mul, operator.add, da.ones(2000, chunks=900), weights
    )
    weights[:] = 0
    assert computed(lazy) == 2000


def test_a_slice_of_a_result_reads_only_its_chunks():
    loads = Loads()
    totals = reduc.sum(cut(GRID, (3, 3), (4, 3), (5,), load=loads), axis=0)
    assert_array_equal(totals[:2].compute(), GRID.sum(0)[:2])
    assert len(loads.chunks) == 2


@pytest.mark.parametrize(
    "setting, size, fan_in", [(None, None, 8), (None, 2, 4), (3, None, 3), (9, 2, 9)]
)
def test_fan_in_is_bounded(setting, size, fan_in):
    x = da.ones((20, 20), dtype=int, chunks=1)
    with dask.config.set(split_every=setting):
        result = reduc.groupby(x, agg.count(), size) if size else reduc.argmax(x)
    graph = dict(result.__dask_graph__())
    needs, _ = dask.core.get_deps(graph)
    assert max(map(len, needs.values())) == fan_in
    assert len(graph) < 3 * 400


def test_tasks_change_nothing_that_they_read():
    """So each may run again, as after the loss of a worker."""
    x = cut(GRID, *CHUNKS)
    results = reduc.reduce((agg.sum(x), IN_ORDER["fold"](x), agg.min_n(x, n=2)), 0)
    graph = dict(dask.base.collections_to_expr(results, False).__dask_graph__())
    values = dict(zip(graph, dask.get(graph, list(graph))))
    before = pickle.dumps(values)
    for key, task in graph.items():
        assert pickle.dumps(task(values)) == pickle.dumps(values[key])
    assert pickle.dumps(values) == before


NAMED = """
    import dask.array as da, dask.dataframe as dd, numpy as np, reduc
    from reduc import agg

    x = da.from_array(np.arange(24.0).reshape(4, 6), chunks=2)
    frame = dd.from_dict({"k": [0, 1, 0], "v": [1.0, 2.0, 3.0]}, 2)
    CALLS = [
        lambda: reduc.sum(x, axis=0),
        lambda: reduc.sum(x, axis=1),
        lambda: reduc.sum(x, axis=0, keepdims=True),
        lambda: reduc.sum(x + 1, axis=0),
        lambda: reduc.nansum(x, axis=0),
        lambda: reduc.sum(x, axis=0, initial=1),
        lambda: reduc.sum(x, axis=0, initial=2),
        lambda: reduc.sum(x, axis=0, where=np.arange(6) > 2),
        lambda: reduc.sum(x, axis=0, where=np.arange(6) > 3),
        lambda: reduc.mapreduce(lambda v: v * 2, lambda p, q: p - q, x),
        lambda: reduc.mapreduce(lambda v: v * 3, lambda p, q: p - q, x),
        lambda: reduc.groupby("k", agg.first("v"), 2, data=frame),
        lambda: reduc.groupby("k", agg.first("v"), 3, data=frame),
        lambda: reduc.groupby("k", agg.first("v"), data=frame),
        lambda: reduc.points("k", "v", width=2, height=2, data=frame),
        lambda: reduc.points("v", "k", width=2, height=2, data=frame),
    ]
"""


def test_names_depend_on_the_call_and_on_nothing_else(fresh_python):
    def names(order, seed):
        source = f"print(*[call().name for call in CALLS[::{order}]][::{order}])"
        return fresh_python(NAMED, source, PYTHONHASHSEED=seed).split()

    # Dask's optimiser names a frame's fused tasks otherwise under these two seeds.
    first = names(1, seed="1")
    assert len(set(first)) == len(first)
    assert first == names(-1, seed="3")


def test_equal_calls_share_their_tasks():
    x = cut(GRID, *CHUNKS)
    first, again = (reduc.jit(lambda x: reduc.var(x * 2, 0))(x) for _ in range(2))
    assert dict(first.__dask_graph__()).keys() == dict(again.__dask_graph__()).keys()


def test_only_the_synchronous_scheduler_gets_reduc_s_threads(monkeypatch):
    seen, reduce = set(), _core.Step.reduce

    def spy(*arguments, threads):
        seen.add((threading.current_thread() is threading.main_thread(), threads))
        return reduce(*arguments, threads=threads)

    monkeypatch.setattr(_core.Step, "reduce", spy)
    with using_threads(3):
        for scheduler in "threads", "synchronous":
            assert reduc.sum(da.ones(4, chunks=2)).compute(scheduler=scheduler) == 4
    assert seen == {(False, 1), (True, 0)}


# Errors

ROW = cut(np.arange(4.0), (1, 3))
UNSIZED = cut(np.arange(4.0), (1, 3), unknown=[0])
KEYS = ROW.astype(int)
diagonal = functools.partial(reduc.points, ROW, ROW, width=2, height=2)
count_into = reduc.jit(lambda keys, size: reduc.groupby(keys, agg.count(), size))


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: reduc.sum(ROW, out=np.empty(())), TypeError, "out"),
        (lambda: reduc.ifelse(ROW, 1, 2, out=np.empty(4, int)), TypeError, "out"),
        (lambda: reduc.sum(np.ones((2, 4)), 0, out=ROW), TypeError, "out"),
        (lambda: reduc.sum(dask.delayed(np.ones)(3)), TypeError, "Delayed"),
        (lambda: reduc.sum(ROW.astype(complex)), TypeError, "complex"),
        (lambda: reduc.Accumulator(reduc.sum).update(ROW), TypeError, "Dask"),
        (lambda: count_into(KEYS, KEYS.max()), ValueError, "number of bins"),
        (lambda: reduc.sum(ROW, axis=1), np.exceptions.AxisError, "1"),
        (lambda: reduc.ifelse(ROW, np.ones(3), 0), ValueError, r"\(4\), \(3\)"),
        (lambda: reduc.ifelse(UNSIZED, ROW, 0), ValueError, "compute_chunk_sizes"),
        (
            lambda: reduc.ifelse(UNSIZED, cut(np.ones(4), (2, 1, 1), unknown=[0]), 0),
            ValueError,
            "compute_chunk_sizes",
        ),
    ],
)
def test_a_mistake_in_the_arguments_is_raised_at_once(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: reduc.nanargmax(ROW * nan), ValueError, "NaN"),
        (lambda: diagonal(x_scale="log"), ValueError, "log axis"),
        (lambda: diagonal(y_range=(ROW.max(), ROW.min())), ValueError, "must ascend"),
        (lambda: count_into(KEYS, 3), ValueError, "past"),
        (
            lambda: reduc.ifelse(UNSIZED, cut(np.ones(4), (3, 1), unknown=[0]), 0),
            ValueError,
            "cut alike",
        ),
        (
            lambda: reduc.sum(ROW.map_blocks(np.sqrt, dtype=int)),
            TypeError,
            "holds float64.*says int64",
        ),
        (
            lambda: reduc.sum(ROW.map_blocks(np.ma.masked_less, 2, meta=ROW._meta)),
            ValueError,
            "missing elements",
        ),
    ],
)
def test_a_mistake_in_the_data_is_raised_when_it_is_computed(call, error, message):
    lazy = call()
    with pytest.raises(error, match=message):
        lazy.compute()
