"""The arithmetic reducers of `agg`, how accurate they are, and a user's own."""

import math

import numpy as np
import oracle
import pytest
import reduc
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_matches
from reduc import agg
from threads import assert_same_bits_on_any_threads

ARITHMETIC = "count any all sum prod logsumexp mean var std".split()


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16", "float32"])
def test_values_and_types_of_the_library(dtype):
    x = np.random.default_rng(0).integers(0, 4, (3, 37)).astype(dtype)
    results = reduc.reduce({name: getattr(agg, name)(x) for name in ARITHMETIC}, axis=0)
    for name in ARITHMETIC:
        assert_matches(results[name], oracle.aggregate(name, x, axis=0))


def test_a_bare_count_counts_the_rows_that_the_others_read():
    x = np.array([[1, nan, 3], [nan, nan, 6]])
    reducers = {"rows": agg.count(), "numbers": [agg.count(x), (agg.sum(x),)]}
    np.testing.assert_equal(
        reduc.reduce(reducers, axis=1), {"rows": [3, 3], "numbers": [[2, 1], ([4, 6],)]}
    )
    assert reduc.reduce(agg.count(), where=x > 2) == 2


def test_a_reducer_s_own_keywords_come_first_and_both_wheres_hold():
    x = np.array([1, 2, 4, nan])
    reducers = [
        agg.sum(x),
        agg.sum(x, skip="nan"),
        agg.sum(x, where=x < 4),
        agg.max(x, where=False),
        agg.max(x, where=False, fill=7),
    ]
    actual = reduc.reduce(reducers, where=x != 1, skip="none", fill=5)
    assert_array_equal(actual, [nan, 6, 2, 5, 7])


def test_reduce_checks_its_arguments():
    x, out = np.ones((2, 3)), np.empty(3)
    assert reduc.reduce(agg.sum(x), 0, out=out) is out and out.tolist() == [2] * 3
    assert reduc.reduce(()) == ()
    with pytest.raises(TypeError, match="agg.sum"):
        reduc.reduce(x)
    with pytest.raises(TypeError, match="single reducer"):
        reduc.reduce([agg.sum(x), agg.max(x)], 0, out=out)
    with pytest.raises(np.exceptions.AxisError):
        reduc.reduce(agg.sum(x), 2)


def test_float32_ones_sum_exactly_down_columns():
    ones = np.broadcast_to(np.ones(2, np.float32), (2 * 10**7, 2))
    count, total, mean = reduc.reduce(
        [f(ones) for f in (agg.count, agg.sum, agg.mean)], 0
    )
    assert_array_equal([count, total, mean], [[2e7] * 2, [2e7] * 2, [1, 1]])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_with_skipping_hold_the_error_bound(axis, dtype):
    x = np.full((100_003, 5), 0.1, dtype)
    x[::7] = nan
    options = {"axis": axis, "initial": 1}
    assert_matches(reduc.nansum(x, **options), oracle.reduction("nansum", x, **options))


@pytest.mark.parametrize("weights", [None, 0.1], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "x, expected",
    [
        (np.full(10_000, 0.1), 0),
        (np.full(10_000, 3e38, np.float32), 0),
        (np.tile(np.float32([100, -100]), (10**6, 1)), [0, 0]),
        (1e9 + np.arange(3), 2 / 3),
        (10**9 + np.arange(3), 2 / 3),
        (np.array([1, inf]), nan),
        (np.array([inf]), nan),
    ],
)
def test_variance_is_stable(x, expected, weights):
    assert_allclose(reduc.var(x, 0, weights=weights), expected, rtol=1e-15)


@pytest.mark.parametrize("weighted", [False, True])
def test_an_outlier_at_any_position_costs_a_float32_variance_nothing(weighted):
    rng = np.random.default_rng(1)
    values = rng.uniform(289.99, 290.01, 9001).astype(np.float32)
    weights = rng.uniform(0.5, 2, 9001).astype(np.float32) if weighted else None
    for position in [*range(70), 4095, 4096, 4097, *range(8930, 9001)]:
        x = values.copy()
        x[position] = 0
        expected = oracle.reduction("var", x, weights=weights)
        assert_matches(reduc.var(x, weights=weights), expected)


@pytest.mark.parametrize("shape", [(9001,), (3000, 3), (300, 301)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_outliers_of_zero_weight_do_not_count(dtype, shape):
    rng = np.random.default_rng(2)
    x = rng.uniform(289.99, 290.01, shape).astype(dtype)
    weights = np.ones(shape, dtype)
    for outliers in (0, -1, slice(None, None, 2), slice(len(x) * 9 // 10)):
        y, w = x.copy(), weights.copy()
        y[outliers], w[outliers] = 1e18, 0
        for name in ("mean", "var"):
            expected = oracle.reduction(name, x, axis=0, where=w)
            assert_matches(getattr(reduc, name)(y, axis=0, weights=w), expected)


def test_weights_are_frequencies():
    x, counts = np.array([1.0, 4.0, 9.0]), np.array([3, 0, 2])
    repeated = np.repeat(x, counts)
    assert_allclose(reduc.mean(x, weights=counts), repeated.mean())
    for ddof in (0, 1, 4.5):
        assert_allclose(
            reduc.std(x, weights=counts, ddof=ddof), repeated.std(ddof=ddof)
        )
    assert np.isnan(reduc.var(x, weights=counts, ddof=5))
    assert np.isnan([f(x, weights=0) for f in (reduc.mean, reduc.var)]).all()


def test_variance_is_nan_once_ddof_reaches_the_count():
    x = np.array([[1, 3, 5], [1, 3, nan], [1, nan, nan]])
    assert_array_equal(reduc.reduce(agg.var(x, ddof=2), axis=1), [8, nan, nan])


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize(
    "x, expected",
    [
        ([-inf, -inf, 0], 0),
        ([inf, 1], inf),
        ([inf, inf, -inf], inf),
        ([-inf, -inf], -inf),
        ([], -inf),
        ([inf, nan], nan),
        ([nan, 1], nan),
        ([1e4, 1e4], 1e4 + math.log(2)),
        ([-1e4, -1e4], -1e4 + math.log(2)),
        ([-3e38, 3e38], 3e38),
    ],
)
def test_logsumexp_at_the_extremes(x, expected, padding):
    for dtype in (np.float32, np.float64):
        for pads in [(padding, 0), (0, padding)]:
            padded = np.pad(np.array(x, dtype), pads, constant_values=-inf)
            assert_allclose(reduc.logsumexp(padded), expected, rtol=np.finfo(dtype).eps)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_logsumexp_of_a_maximum_that_keeps_rising(dtype, axis):
    x = np.linspace(-3, 3, 1_000_000, dtype=dtype).reshape(-1, 40)
    expected = oracle.reduction("logsumexp", x, axis=axis)
    assert_matches(reduc.logsumexp(x, axis), expected)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_the_same_bits_on_any_number_of_threads(axis):
    x, weights = np.random.default_rng(3).random((2, 1001, 1003), np.float32)
    x = np.ma.masked_less(x - 0.5, -0.49)
    reducers = [agg.sum(x), agg.logsumexp(x), agg.var(x), agg.mean(x, weights=weights)]
    reducers.append(covariance(x, weights, weights))
    assert_same_bits_on_any_threads(lambda: reduc.reduce(reducers, axis))


def merge_moments(p, q):
    weight = p["weight"] + q["weight"]
    share = q["weight"] / weight
    dx, dy = q["x"] - p["x"], q["y"] - p["y"]
    # The keys are not in the order that `map` gives them.
    return {
        "xy": p["xy"] + q["xy"] + dx * dy * p["weight"] * share,
        "x": p["x"] + dx * share,
        "y": p["y"] + dy * share,
        "weight": weight,
    }


covariance = agg.Reducer(
    map=lambda x, y, weight: {"weight": weight, "x": x, "y": y, "xy": 0.0},
    combine=merge_moments,
    finish=lambda state: state["xy"] / state["weight"],
    empty=nan,
    order="commutative",
)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("length", [1, 2, 100, 100_000])
def test_weighted_covariance(length, order):
    rng = np.random.default_rng(4)
    x = np.asarray(rng.normal(1e3, 1, (3, length)), order=order)
    y, weights = x[0] + rng.normal(size=length), rng.uniform(1, 2, length)
    x[:, 5::7] = nan
    kept = ~np.isnan(x[0])
    expected = np.cov(x[:, kept], y[kept], aweights=weights[kept], ddof=0)[-1, :-1]
    actual = reduc.reduce(covariance(x, y, weights), axis=1)
    assert_allclose(actual, expected, atol=1e-10)


def longest_run(order):
    """Of true elements. It is associative, and not commutative."""

    def combine(p, q):
        length, head, tail, best = zip(p, q, strict=True)
        return (
            length[0] + length[1],
            reduc.ifelse(head[0] == length[0], head[0] + head[1], head[0]),
            reduc.ifelse(tail[1] == length[1], tail[0] + tail[1], tail[1]),
            np.maximum(np.maximum(*best), tail[0] + head[1]),
        )

    def start(x):
        return 1, *[x.astype(int)] * 3

    return agg.Reducer(start, combine, lambda state: state[3], order=order)


@pytest.mark.parametrize("order", ["associative", "fold", None])
@pytest.mark.parametrize("layout", "CF")
def test_an_order_is_kept_across_lanes_threads_and_skipped_elements(layout, order):
    rng = np.random.default_rng(5)
    flags, missing = rng.random((2, 1500, 1501), np.float32) < [[[0.9]], [[0.1]]]
    x = np.ma.array(np.asarray(flags, order=layout), mask=missing)
    breaks = np.flatnonzero(~np.pad(flags[~missing], 1))
    assert reduc.reduce(longest_run(order)(x)) == np.diff(breaks).max() - 1


def test_an_undeclared_op_is_folded_from_the_left():
    smoothed = agg.Reducer(lambda x: x, lambda p, q: (p + q) / 2)
    x = np.random.default_rng(6).normal(size=(300, 70))
    expected = x[0]
    for row in x[1:]:
        expected = (expected + row) / 2
    actual, total = reduc.reduce((smoothed(x), agg.sum(x)), axis=0)
    assert_array_equal(actual, expected)
    assert_allclose(total, x.sum(0))


def bounds(**options):
    return agg.Reducer(
        lambda x: (x, x),
        lambda p, q: (np.minimum(p[0], q[0]), np.maximum(p[1], q[1])),
        lambda state: {"low": state[0], "is_flat": state[0] == state[1]},
        **options,
    )


def test_several_results_and_their_empty_and_vacant_values():
    x = np.array([[3, 1], [2, nan], [nan, nan]], np.float32)

    def lists(reducer, x=x, **options):
        results, _ = reduc.reduce((reducer(x, **options), agg.count(x)), axis=1)
        return [results[key].tolist() for key in ("low", "is_flat")]

    with_empty = bounds(empty={"is_flat": True, "low": inf})
    np.testing.assert_equal(lists(bounds()), [[1, 2, nan], [False, True, None]])
    assert lists(bounds(), min_count=2, fill=9) == [[1, 9, 9], [0, 9, 9]]
    assert lists(with_empty) == [[1, 2, inf], [False, True, True]]
    assert lists(with_empty, x[:, :0]) == [[inf] * 3, [True] * 3]
    with pytest.raises(ValueError):
        lists(bounds(), x[:, :0])


def test_an_unskipped_missing_element_spoils_every_result():
    x = np.ma.masked_equal([[1, 0], [2, 2]], 0)
    results = reduc.reduce(bounds()(x), axis=1, skip="none")
    assert [r.tolist() for r in results.values()] == [[None, 2], [None, True]]


def test_a_state_widens_until_combine_keeps_its_types():
    halving = agg.Reducer(lambda x: (x, x), lambda p, q: (p[0] + q[1], p[1] / 2 + q[1]))
    results = reduc.reduce(halving(np.array([1, 2, 4], np.int8)))
    assert results == (7, 5.25) and {r.dtype for r in results} == {np.dtype(float)}


def test_map_sees_positions_and_may_ignore_its_inputs():
    centroid = agg.Reducer(
        lambda mass, unused: (mass * reduc.position(), mass),
        lambda p, q: (p[0] + q[0], p[1] + q[1]),
        lambda state: state[0] / state[1],
    )
    mass = np.array([nan, 1, 0, 3])
    assert reduc.reduce(centroid(mass, np.zeros((2, 1))), 1).tolist() == [2.5, 2.5]


def test_a_reducer_fuses_and_takes_run_time_numbers():
    @reduc.jit
    def norms(x, scale):
        squares = agg.Reducer(lambda x: x * x, np.add, lambda s: scale * np.sqrt(s))
        return reduc.reduce((squares(x - 1), agg.max(x)), axis=1)

    x = np.array([[4.0, 5.0], [6.0, 13.0]])
    for scale in (1, 2):
        assert_array_equal(norms(x, scale), [[5 * scale, 13 * scale], [5, 13]])
    assert norms.explain(x, 1).count("over memory") == 1


def pair(x):
    return x, x


def left(p, q):
    return p


@pytest.mark.parametrize(
    "reducer, error, message",
    [
        (agg.Reducer(pair, lambda p, q: p[0]), ValueError, "2 fields.*of 1"),
        (agg.Reducer(lambda x: (), left), ValueError, "at least one"),
        (agg.Reducer(pair, left, empty=0), ValueError, "2 results and 1 empty"),
        (agg.Reducer(pair, left, lambda s: ()), ValueError, "0 results"),
        (agg.Reducer(pair, left, order="any"), ValueError, "'any'"),
        (agg.Reducer(lambda x: {"a": x}, lambda p, q: {"b": 1}), ValueError, "dict"),
        (agg.Reducer(abs, lambda p, q: None), TypeError, "None"),
        (agg.Reducer(abs, lambda p, q: p if p < q else q), TypeError, "ifelse"),
        (agg.Reducer(abs, lambda p, q: p < q), TypeError, "no type for its state"),
        (agg.Reducer(abs, lambda p, q: p + np.ones(3)), ValueError, "no array"),
        (agg.Reducer(abs, lambda p, q: reduc.position()), ValueError, "position"),
        (agg.Reducer(abs, left, lambda s: s.sum()), ValueError, "array"),
        (agg.Reducer(abs, left, lambda s: np.ma.masked), ValueError, "missing"),
        (agg.Reducer(abs, lambda p, q: 1 // 0), ZeroDivisionError, None),
    ],
)
def test_a_faulty_reducer_is_explained(reducer, error, message):
    with pytest.raises(error, match=message):
        reduc.reduce(reducer(np.ones(3)))


def test_a_bare_count_counts_the_space_of_the_others_and_changes_none():
    x = np.arange(6.0).reshape(2, 3)
    tally = agg.Reducer(lambda x: (1, x), lambda p, q: (p[0] + q[0], p[1] + q[1]))
    assert reduc.reduce((tally(x[0]), agg.sum(x))) == ((3, 3), 15)
    for other in (tally(x), agg.mean(x[0], weights=x), agg.where(agg.max(x[0]), x)):
        assert reduc.reduce((agg.count(), other))[0] == 6
