"""`mapreduce` against Python's own fold."""

import functools
import operator

import numpy as np
import pytest
import reduc
from numpy.testing import assert_array_equal

GRID = np.random.default_rng(0).integers(-9, 10, (5, 6, 37))


def fold(op, a, axis, *initial):
    """Takes the reduced axes in row-major order, whatever order they are named in."""
    dims = sorted(np.arange(a.ndim)[... if axis is None else [*np.atleast_1d(axis)]])
    front = np.moveaxis(a, dims, range(len(dims)))
    slices = front.reshape(-1, *front.shape[len(dims) :])
    with np.errstate(over="ignore"):
        return functools.reduce(op, slices, *initial)


def horner(p, q):
    return 3 * p + q


def last_nonzero(p, q):
    return np.where(q != 0, q, p)


def odds_union(p, q):
    return p + q + 2 * p * q


def compilations():
    return reduc.cache_info().compilations


@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0)], ids=str)
@pytest.mark.parametrize(
    ("op", "order"),
    [
        (horner, None),
        (operator.sub, "fold"),
        (last_nonzero, "associative"),
        (odds_union, "commutative"),
        (operator.xor, None),
    ],
)
def test_each_order_gives_the_left_fold(op, order, axis):
    for a in (GRID, np.asfortranarray(GRID)[::-1]):
        actual = reduc.mapreduce(None, op, a, axis=axis, order=order)
        assert_array_equal(actual, fold(op, a, axis), strict=True)
    actual = reduc.mapreduce(None, op, GRID, axis=axis, order=order, initial=7)
    assert_array_equal(actual, fold(op, GRID, axis, 7), strict=True)


def test_long_inputs_keep_their_order_and_count_initial_once():
    count = 3_000_001
    ones, sparse = np.ones(count, np.int64), np.zeros(count, np.int64)
    sparse[[5, count // 3, count - 70]] = 1, 2, 3
    assert reduc.mapreduce(None, operator.sub, ones, initial=0) == -count
    assert reduc.mapreduce(None, operator.add, ones, initial=100) == count + 100
    assert reduc.mapreduce(None, last_nonzero, sparse, order="associative") == 3


@pytest.mark.parametrize(
    ("elements", "initial", "wanted"),
    [([], 7, 7), ([2], 7, 25), ([2, 3], 7, 84), ([2], None, 4), ([2, 3], None, 21)],
)
def test_the_ways_to_start(elements, initial, wanted):
    a = np.array(elements, np.int64)
    assert reduc.mapreduce(np.square, horner, a, initial=initial) == wanted


@pytest.mark.parametrize(
    ("op", "keywords", "wanted"),
    [
        (operator.add, {}, np.int8(-56)),
        (operator.add, {"initial": 1}, np.int8(-55)),
        (operator.add, {"initial": 0.5}, np.float64(200.5)),
        (operator.add, {"initial": np.int16(0)}, np.int16(200)),
        (operator.add, {"dtype": np.float32}, np.float32(200)),
        (operator.truediv, {}, np.float64(1)),
        (max, {}, np.int8(100)),
        (min, {"initial": 3}, np.int8(3)),
    ],
)
def test_the_state_widens_only_as_needed(op, keywords, wanted):
    actual = reduc.mapreduce(None, op, np.int8([100, 100]), **keywords)
    assert type(actual) is type(wanted) and actual == wanted


def test_arrays_broadcast_even_if_f_ignores_them():
    x, y = GRID[:, :1], GRID[0, :, :1]
    actual = reduc.mapreduce(lambda p, q, k: k * abs(p - q), np.add, x, y, 2, axis=1)
    assert_array_equal(actual, 2 * abs(x - y).sum(axis=1), strict=True)
    assert reduc.mapreduce(lambda p, q: 1, np.add, x, y) == GRID.size


def test_where_keepdims_and_continuing_in_place():
    state, kept = np.ones((1, 6, 37), np.int64), np.array([True, False, True])
    for chunk in (GRID[:3], GRID[2:]):
        keywords = {"where": kept[:, None, None], "initial": state, "out": state}
        reduc.mapreduce(None, horner, chunk, axis=0, keepdims=True, **keywords)
    assert_array_equal(state[0], fold(horner, GRID[[0, 2, 2, 4]], 0, 1))


def test_skip_tests_what_f_gives():
    a = np.array([4.0, -1.0, 9.0])
    assert np.isnan(reduc.mapreduce(np.sqrt, horner, a))
    assert reduc.mapreduce(np.sqrt, horner, a, skip="nan") == 9


@pytest.mark.parametrize(
    "values",
    [[2, 0, 1, -1, 2**40], [0.5, 0.0, 1.0, np.inf], np.float32([2, 1, 0])],
    ids=["int", "float", "float32"],
)
def test_captured_numbers_are_never_stale_and_compile_once(values):
    a, counts = np.abs(GRID[0, 0, :4]) + 1, set()

    def f(x):
        return x * k

    def op(p, q):
        return np.maximum(p + k, q)

    for k in values:
        assert reduc.mapreduce(f, op, a, initial=k) == fold(op, f(a), None, k)
        counts.add(compilations())
    assert len(counts) == 1


def test_numbers_that_happen_to_be_equal_do_not_share_a_slot():
    def total(scale, shift):
        return reduc.mapreduce(lambda x: x * scale + shift, np.add, [1, 2])

    assert total(2, 2) == 10
    before = compilations()
    assert (total(2, 5), compilations()) == (16, before)


def test_a_capture_that_changes_type_or_contents_is_seen():
    def total(k):
        return reduc.mapreduce(lambda x: x * k, np.add, np.int8([1, 2]))

    weights = np.array([1, 1])
    assert [repr(total(k)) for k in (1, 1.0, weights)] == [
        "np.int8(3)",
        "np.float64(3.0)",
        "np.int64(3)",
    ]
    weights[1] = 10
    assert total(weights) == 21
    assert np.signbit(total(-0.0)) and not np.signbit(total(0.0))


def test_new_sizes_compile_nothing():
    reduc.mapreduce(abs, np.add, np.ones(1000))
    before = compilations()
    for size in range(1001, 1050):
        assert reduc.mapreduce(abs, np.add, np.ones(size)) == size
    assert compilations() == before


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "reason"),
    [
        ((abs, np.add), {}, TypeError, "needs an array"),
        ((None, np.add, [1], [2]), {}, TypeError, "several"),
        ((None, horner, []), {}, ValueError, "empty|no elements|zero"),
        ((np.add, np.add, [1, 2], [1, 2, 3]), {}, ValueError, r"2.*3"),
        ((None, np.add, [1]), {"order": "random"}, ValueError, "random"),
        ((None, np.add, [1]), {"axis": 1}, np.exceptions.AxisError, "out of range"),
        ((None, np.add, [1]), {"initial": [1, 2]}, ValueError, "init"),
        ((None, np.add, np.int8([1])), {"initial": 999}, OverflowError, "999"),
        ((None, operator.and_, [1.0]), {}, TypeError, "float64|f64"),
        ((None, lambda p, q: p if p > q else q, [1]), {}, TypeError, "ifelse"),
        ((None, lambda p, q: None, [1]), {}, TypeError, "None"),
        ((None, lambda p, q: p + q + GRID, [1]), {}, ValueError, "op"),
        ((None, lambda p, q: 1 / 0, [1]), {}, ZeroDivisionError, "division"),
        ((float, np.add, [1]), {}, TypeError, "no elements"),
    ],
)
def test_errors_say_what_is_wrong(arguments, keywords, error, reason):
    with pytest.raises(error, match=reason):
        reduc.mapreduce(*arguments, **keywords)
