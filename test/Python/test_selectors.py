"""first, last, min and max, their `_n` forms, and `where` of each."""

import numpy as np
import oracle
import pytest
import reduc
from numpy import inf, nan
from numpy.testing import assert_array_equal
from oracle import assert_matches, assert_same_bits
from reduc import agg
from threads import assert_same_bits_on_any_threads

SELECTORS = ["first", "last", "min", "max"]
N_FORMS = [name + "_n" for name in SELECTORS]


def select(name, x, *n, **options):
    """The values and the positions that a selector picks."""
    selector = getattr(agg, name)(x, *n)
    return reduc.reduce((selector, agg.where(selector)), **options)


@pytest.mark.parametrize(
    "name, values, positions",
    [
        ("first", [3, 9, 1, 9, 1, nan], [1, 2, 4, 5, 6, -1]),
        ("last", [1, 9, 1, 9, 3, nan], [6, 5, 4, 2, 1, -1]),
        ("min", [1, 1, 3, 9, 9, nan], [4, 6, 1, 2, 5, -1]),
        ("max", [9, 9, 3, 1, 1, nan], [2, 5, 1, 4, 6, -1]),
    ],
)
def test_what_each_picks(name, values, positions):
    x = np.ma.masked_equal([nan, 3, 9, 0, 1, 9, 1, nan], 0)
    assert select(name, x) == (values[0], positions[0])
    assert_array_equal(select(name + "_n", x, 6), (values, positions))


@pytest.mark.parametrize("n", [1, 2, 10, 100, 1024])
@pytest.mark.parametrize("name", N_FORMS)
def test_the_best_n(name, n):
    rng = np.random.default_rng(n)
    tied = rng.integers(-50, 50, (5, 3000)).astype(np.float32)
    tied[1].sort()
    tied[2] = np.sort(rng.normal(size=3000))[::-1]
    tied[3] = 7
    tied[4, rng.random(3000) < 0.98] = nan
    for x, axis in [(tied, 1), (tied.T.copy(), 0)]:
        selector = agg.where(getattr(agg, name)(x, n))
        expected = oracle.aggregate(name, x, axis=axis, n=n, pick=True)
        assert_matches(reduc.reduce(selector, axis), expected)


@pytest.mark.parametrize("n", [0, -1, 1025, 2**40])
def test_n_is_from_1_to_1024(n):
    with pytest.raises(ValueError, match=f"from 1 to 1024, not {n}"):
        agg.max_n([1], n)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda x: agg.max_n(x, 2.0), TypeError, None),
        (lambda x: reduc.reduce(agg.max_n(x, None)), TypeError, None),
        (
            lambda x: agg.max_n(x, 2, min_count=1),
            ValueError,
            "max_n takes no min_count",
        ),
        (lambda x: agg.where(agg.max(x, initial=0)), ValueError, "takes no init"),
        (lambda x: agg.where(agg.sum(x)), ValueError, "not sum"),
        (lambda x: agg.where(agg.where(agg.max(x))), ValueError, r"not where\(max\)"),
        (lambda x: agg.where(x), TypeError, "selector"),
        (lambda x: reduc.reduce(agg.where(agg.max(x), x[:2])), ValueError, "broadcast"),
        (lambda x: reduc.reduce(agg.first(x[:0])), ValueError, None),
        (lambda x: reduc.reduce(agg.where(agg.min(x[:0]))), ValueError, None),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(np.arange(3))


def test_the_n_forms_add_a_last_dim():
    x = np.array([[5, 1, 3], [2, 8, 4]], np.int8)
    top = agg.max_n(x, 3, fill=-1)
    assert reduc.reduce(top, 0).tolist() == [[5, 2, -1], [8, 1, -1], [4, 3, -1]]
    assert reduc.reduce(top, 1, keepdims=True).tolist() == [[[5, 3, 1]], [[8, 4, 2]]]
    assert reduc.reduce(top, ())[1, 2].tolist() == [4, -1, -1]
    assert reduc.reduce(agg.max_n(x[:0], 3), 1).shape == (0, 3)
    assert reduc.reduce(agg.max_n(x[0], 4)).tolist() == [5, 3, 1, None]
    assert reduc.reduce(agg.max_n(x[0, :0], 2)).tolist() == [None, None]


def test_the_best_n_go_to_an_out_with_any_strides():
    x = np.array([[5.0, 1, 3], [2, 8, 4]])
    reduc.reduce(agg.min_n(x, 2), 1, out=x[::-1, ::-2])
    assert x.tolist() == [[4, 1, 2], [3, 8, 1]]


def test_the_best_n_feed_further_work():
    x = np.random.default_rng(0).integers(0, 999, (20, 500))
    mean_of_top = reduc.jit(lambda x: reduc.reduce(agg.max_n(x, 4), 1).mean(-1))
    assert_array_equal(mean_of_top(x), np.sort(x)[:, -4:].mean(1))


@pytest.mark.parametrize("length", [2, 500])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_the_zeros_are_ordered_as_values_and_tie_as_positions(zero, length):
    x = np.full(length, zero, np.float32)
    x[-1] = -zero
    for name, extreme in [("min", -0.0), ("max", 0.0)]:
        value, position = select(name, x)
        assert (np.signbit(value), position) == (np.signbit(extreme), 0)
        values, positions = select(name + "_n", x, length)
        assert_same_bits(values, x)
        assert_array_equal(positions, range(length))


@pytest.mark.parametrize(
    "name, positions", [("min_n", [1, 4, 2, 3, 0]), ("max_n", [1, 4, 0, 3, 2])]
)
def test_an_unskipped_nan_beats_every_number(name, positions):
    x = np.array([inf, nan, -inf, 0, nan])
    assert_array_equal(select(name, x, 5, skip="none"), (x[positions], positions))


def test_an_unskipped_missing_element_spoils_all_n_of_its_slice():
    x = np.ma.masked_equal([[1, 2, 0], [4, 5, 6]], 0)
    values, positions = select("first_n", x, 2, axis=1, skip="none")
    assert values.tolist() == [[None, None], [4, 5]]
    assert positions.tolist() == [[None, None], [0, 1]]


@pytest.mark.parametrize("name", SELECTORS)
def test_positions_are_row_major_whatever_the_strides(name):
    x = np.random.default_rng(1).choice([0, 1, nan], (6, 40, 50), p=[0.02, 0.02, 0.96])
    for view in (np.asfortranarray(x), x[::-1, :, ::-1].copy()[::-1, :, ::-1]):
        for n in [(), (3,)]:
            _, positions = select(name + "_n" * len(n), view, *n, axis=(2, 0))
            options = {"axis": (0, 2), "n": n and n[0], "pick": True}
            assert_matches(positions, oracle.aggregate(name, x, **options))


@pytest.mark.parametrize(
    "x",
    [
        np.array([2**53, 2**53 + 1]),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        np.array([2**63 - 1, 2**63], np.uint64),
        np.array([-(2**63), -(2**63) + 1]),
        np.array([2**62, 2**62 + 1], "M8[ns]"),
        np.array([-1, 0], "m8[s]"),
        np.array([False, True]),
    ],
    ids=str,
)
def test_keys_and_payloads_are_exact(x):
    assert select("max", x) == (x[1], 1)
    values, positions = select("max_n", x, 2)
    assert_array_equal(np.ma.getdata(values), x[::-1], strict=True)
    assert_array_equal(positions, [1, 0])
    key = np.array([0.5, 1.5], np.float32)
    one, both = reduc.reduce(
        [agg.where(s, x) for s in (agg.max(key), agg.min_n(key, 2))]
    )
    assert one == x[1] and one.dtype == x.dtype
    assert_array_equal(np.ma.getdata(both), x, strict=True)


def test_other_broadcasts_and_keeps_its_nan_and_missing_elements():
    x = np.array([[9, 1, 5], [1, 9, 5], [1, 5, 9], [nan] * 3])
    other = np.ma.array([nan, 20, 30], np.float32, mask=[0, 0, 1])
    best = reduc.reduce(agg.where(agg.max(x), other), axis=1)
    assert best.dtype == np.float32
    np.testing.assert_equal(best.tolist(), [nan, 20, None, nan])
    rows = np.arange(4, dtype=np.int8)[:, None]
    assert reduc.reduce(agg.where(agg.min(x), rows), axis=1).tolist() == [0, 1, 2, None]


def test_reducers_that_skip_other_elements_share_no_state():
    a, b = np.array([nan, 1, 2, 3]), np.array([10, 20, 30, nan])
    assert reduc.reduce((agg.max(a), agg.min(b), agg.where(agg.max(a)))) == (3, 10, 3)
    assert reduc.reduce((agg.first(a), agg.first(b))) == (1, 10)
    maxima = [agg.max(a), agg.max(a, where=b < 25), agg.max(a, skip="none")]
    assert_array_equal(reduc.reduce(maxima), [3, 1, nan])
    assert reduc.reduce([agg.where(m) for m in maxima]) == [3, 1, 0]


@pytest.mark.parametrize("shape, axis", [((700_001,), 0), ((230_000, 3), 0)], ids=str)
def test_ties_go_to_the_earliest_on_any_number_of_threads(shape, axis):
    x = np.zeros(shape, np.float32)
    x[:100_000], x[-50_000:], x[120_000::9000] = nan, nan, 1
    selectors = {name: {} for name in SELECTORS} | {name: {"n": 70} for name in N_FORMS}

    def positions():
        picks = [agg.where(getattr(agg, s)(x, **n)) for s, n in selectors.items()]
        return reduc.reduce(picks, axis)

    assert_same_bits_on_any_threads(positions)
    for (name, n), actual in zip(selectors.items(), positions(), strict=True):
        assert_matches(actual, oracle.aggregate(name, x, axis=axis, pick=True, **n))


def test_selections_share_a_pass_only_if_they_pick_the_same_elements():
    x, y = np.random.default_rng(0).normal(size=(2, 20, 700))
    x[:, ::3] = np.nan

    def selections(x, y):
        top = agg.max_n(x, 3)
        same = [top, agg.where(top), agg.where(top, y)]
        others = [agg.min_n(x, 3), agg.max_n(x, 3, where=y > 0), agg.max_n(-x, 3)]
        return same + others

    together = reduc.jit(lambda x, y: reduc.reduce(selections(x, y), axis=1))
    assert together.explain(x, y).count("over memory") == 4
    for joined, alone in zip(together(x, y), selections(x, y), strict=True):
        assert_array_equal(joined, reduc.reduce(alone, axis=1))
