"""`groupby` and `by`. REDUC_TEST_SEED and REDUC_TEST_CASES steer the random tests."""

import guarded
import numpy as np
import pytest
import reduc
from bin_oracle import binned
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_matches
from random_arrays import INTEGERS, to_arrow
from random_bins import (
    DISTRIBUTIONS,
    MANY_BINS,
    MANY_ROWS,
    SELECTORS,
    Case,
    make_reducer,
    random_keys,
    seeds,
)
from reduc import agg
from threads import assert_same_bits_on_any_threads, results_on_threads, using_threads


def check_on_threads(call, expected):
    """`call` gives a list of results."""
    for results in results_on_threads(call):
        for index, pair in enumerate(zip(results, expected, strict=True)):
            print("checking", index)
            assert_matches(*pair)


def check_groups(keys, size, *reducers):
    """Each reducer is a name, an operand and options, as the oracle takes them."""
    ours = [make_reducer(name, x, **options) for name, x, options in reducers]
    expected = [binned([(keys, size)], name, x, **rest) for name, x, rest in reducers]
    check_on_threads(lambda: reduc.groupby(keys, ours, size), expected)


@pytest.mark.parametrize("seed", seeds(45))
def test_random_call(seed):
    traversal = ["groupby", "points", "groupby", "points", "groupby", "reduce"][
        seed % 6
    ]
    case = Case(np.random.default_rng([seed, 2]), traversal)
    print(case, flush=True)
    function = reduc.jit(case.run) if case.is_traced else case.run
    try:
        expected = case.expect()
    except ValueError:  # Unlike a bin, a dim of no elements may have no result.
        with pytest.raises(ValueError):
            function(**case.columns)
    else:
        check_on_threads(lambda: function(**case.columns), expected)


# Faults of other libraries


def in_one_bin(reducers, rows):
    return reduc.groupby(np.zeros(rows, int), reducers, 1)


def test_infinities_are_values_like_any_other():
    assert_array_equal(in_one_bin(agg.sum(np.array([inf, -inf, 5])), 3), [nan])
    assert_array_equal(in_one_bin(agg.max(np.array([-inf, -inf])), 2), [-inf])
    assert in_one_bin(agg.where(agg.max(np.array([nan, -inf]))), 2).tolist() == [1]


def test_large_integers_are_compared_exactly_and_small_ones_widen():
    assert in_one_bin(agg.where(agg.max(np.array([2**53, 2**53 + 1]))), 2) == [1]
    assert in_one_bin(agg.sum(np.int32([2**31 - 1, 1])), 2) == [2**31]


def test_a_missing_code_belongs_to_no_category():
    for codes in (np.int8([0, -1, -1]), np.ma.masked_equal([0, 1, 1], 1)):
        assert in_one_bin(agg.by(codes, size=2), 3).tolist() == [[1, 0]]
        assert reduc.groupby(codes, agg.count(), 2).tolist() == [1, 0]


def test_reducers_that_skip_other_rows_share_no_state():
    a, b = np.array([nan, 1, 2, 3]), np.array([10, 20, 30, nan])
    together = agg.max(a), agg.min(b), agg.where(agg.max(a))
    assert_array_equal(in_one_bin(together, 4), [[3], [10], [3]])
    assert_array_equal(in_one_bin((agg.first(a), agg.first(b)), 4), [[1], [10]])


def test_float32_is_summed_in_float64():
    ones = np.broadcast_to(np.float32(1), 2 * 10**7)
    keys = np.broadcast_to(np.int8(1), ones.shape)
    for sums, means in results_on_threads(
        lambda: reduc.groupby(keys, (agg.sum(ones), agg.mean(ones)), 2)
    ):
        assert_array_equal(sums, np.float32([0, 2e7]), strict=True)
        assert_array_equal(means, np.float32([nan, 1]), strict=True)
    assert in_one_bin(agg.sum(np.float32([2**24, 1, 1, -(2**24)])), 4) == [2]


def test_a_float32_mean_is_rounded_once():
    for constant in np.float32([0.9, 3e38]):
        assert in_one_bin(agg.mean(np.full(3, constant)), 3) == [constant]


def test_variance_is_stable():
    constants = np.tile(np.float32([100, -100, 0.1, 3e38]), 200_000)
    keys = np.arange(len(constants)) % 4
    for spread in results_on_threads(lambda: reduc.groupby(keys, agg.std(constants))):
        assert spread.tolist() == [0] * 4
    assert_allclose(in_one_bin(agg.var(1e9 + np.arange(3)), 3), [2 / 3], rtol=1e-15)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_outlier_that_comes_first_costs_a_variance_nothing(dtype):
    x = np.random.default_rng(0).uniform(289.99, 290.01, MANY_ROWS).astype(dtype)
    x[:3] = 0
    weights = np.where(x == 0, 0, 1.5)
    keys = np.arange(len(x)) % 3
    check_groups(
        keys, 3, ("var", x, {}), ("var", x - (x == 0) * 1e18, {"weights": weights})
    )


def test_subtraction_is_folded_from_the_left():
    difference = agg.Reducer(lambda x: x, lambda p, q: p - q)
    assert in_one_bin(difference(np.array([0] + [1] * 17)), 18).tolist() == [-17]


# Reducers


def payloads(rng, rows):
    """Values that would not survive a trip through float64."""
    near = rng.integers(0, 50, rows)
    missing = rng.random(rows) < 0.3
    return {
        "int64": np.where(near % 2, 2**63 - 1 - near, -(2**63) + near),
        "uint64": np.uint64(2**64 - 1) - near.astype(np.uint64),
        "datetime": np.where(
            missing, np.datetime64("NaT"), (2**62 + near).view("M8[ns]")
        ),
        "nullable": np.ma.MaskedArray(2**53 + near, missing),
    }


@pytest.mark.parametrize("kind", ["int64", "uint64", "datetime", "nullable"])
@pytest.mark.parametrize("n", [{}, {"n": 3}], ids=["one", "three"])
@pytest.mark.parametrize("selector", SELECTORS)
def test_values_positions_and_payloads_are_exact(selector, n, kind):
    rng = np.random.default_rng(0)
    keys = rng.geometric(0.1, 300) - 2
    x, other = (payloads(rng, len(keys))[kind] for _ in range(2))
    name = selector + "_n" * len(n)
    forms = [{}, {"pick": True}, {"pick": True, "other": other}]
    check_groups(keys, keys.max() + 2, *((name, x, n | form) for form in forms))


@pytest.mark.parametrize("size", [50, MANY_BINS])
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_rows_keep_their_order_on_any_number_of_threads(distribution, size):
    rng = np.random.default_rng(1)
    keys = random_keys(rng, MANY_ROWS // 2, 50, distribution) * (size // 50)
    tied = rng.choice([0, 1, nan], len(keys))
    digits = rng.integers(0, 3, len(keys))
    ordered = [
        make_reducer("last", tied, pick=True),
        make_reducer("max_n", tied, n=2, pick=True),
        make_reducer("associative", digits),
        make_reducer("fold", digits),
    ]
    bins = [(keys // (size // 50), 50)]
    expected = [
        binned(bins, "last", tied, pick=True),
        binned(bins, "max_n", tied, n=2, pick=True),
        *[binned(bins, "digits", digits)] * 2,
    ]

    def occupied():
        return [reduc.groupby(keys, each, size)[:: size // 50] for each in ordered]

    check_on_threads(occupied, expected)


@pytest.mark.parametrize("n", [1, 8, 9, 100, 1024])
def test_the_best_n_of_bins_with_fewer_and_with_more_rows(n):
    rng = np.random.default_rng(n)
    keys = rng.geometric(0.5, 5000) - 1
    x = rng.integers(0, 500, len(keys)).astype(np.float32)
    options = {"n": n, "pick": True}
    check_groups(keys, 20, *((name + "_n", x, options) for name in SELECTORS))


@pytest.mark.parametrize("size", [3, MANY_BINS])
def test_initial_counts_once_in_each_bin(size):
    keys, ones = np.arange(MANY_ROWS) % 2, np.ones(MANY_ROWS, np.int8)
    reducers = agg.sum(ones, initial=100), agg.count(initial=np.arange(size))
    for sums, counts in results_on_threads(lambda: reduc.groupby(keys, reducers, size)):
        assert sums[:3].tolist() == [MANY_ROWS // 2 + 100] * 2 + [100]
        assert counts[:3].tolist() == [MANY_ROWS // 2, MANY_ROWS // 2 + 1, 2]
        assert (sums[-1], counts[-1]) == (100, size - 1)


@pytest.mark.parametrize("rows", [0, 1])
def test_what_a_bin_with_no_rows_gives(rows):
    x, integers = np.ones(rows), np.ones(rows, np.int8)
    table = [
        (agg.count(), 0),
        (agg.sum(x), 0),
        (agg.prod(x), 1),
        (agg.any(x), False),
        (agg.all(x), True),
        (agg.mean(x), nan),
        (agg.var(x), nan),
        (agg.logsumexp(x), -inf),
        (agg.max(x), nan),
        (agg.max(x, initial=5), 5),
        (agg.sum(x, min_count=1), nan),
        (agg.first(integers), None),
        (agg.first(integers, fill=9), 9),
        (agg.last(np.ones(rows, "M8[s]")), None),
        (agg.where(agg.min(x)), -1),
        (agg.where(agg.first_n(x, 2)), [-1, -1]),
    ]
    reducers, expected = zip(*table)
    results = reduc.groupby(np.zeros(rows, int), reducers, 2)
    np.testing.assert_equal([result.tolist()[1] for result in results], expected)


def test_an_unskipped_missing_value_spoils_its_own_bin_alone():
    x = np.ma.masked_equal([1, 0, 2, 3, 0], 0)
    reducers = agg.sum(x), agg.first_n(x, 2), agg.any(x), agg.all(x)
    results = reduc.groupby(np.array([0, 0, 1, 1, -1]), reducers, skip="none")
    expected = [[None, 5], [[None, None], [2, 3]], [True, True], [None, True]]
    assert [result.tolist() for result in results] == expected


@pytest.mark.parametrize("size", [1000, MANY_BINS])
def test_floats_repeat_exactly_for_one_number_of_threads(size):
    rng = np.random.default_rng(2)
    keys, x = rng.integers(1000, size=MANY_ROWS), rng.normal(size=MANY_ROWS)
    assert_same_bits_on_any_threads(
        lambda: reduc.groupby(keys, (agg.sum(x), agg.var(x)), size), counts=[7] * 3
    )


def test_a_reducer_with_several_results():
    bounds = agg.Reducer(
        lambda x: (x, x),
        lambda p, q: (np.minimum(p[0], q[0]), np.maximum(p[1], q[1])),
        lambda state: {"low": state[0], "range": state[1] - state[0]},
    )
    keys, x = np.array([0, 2, 0, 0]), np.array([3.0, 4, 8, nan])
    reducers = {"bounds": bounds(x), "split": agg.by(x > 3, bounds(x), 2)}
    results = reduc.groupby(keys, reducers)
    np.testing.assert_equal(
        results["bounds"], {"low": [3, nan, 4], "range": [5, nan, 0]}
    )
    assert_array_equal(results["split"]["low"], [[3, 8], [nan, nan], [nan, 4]])


# Keys and shapes


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, ">i4"])
def test_keys_of_each_type_and_the_size_that_they_imply(dtype):
    top = 1 if dtype == "bool" else min(np.iinfo(dtype).max, 70_000)
    keys = np.array([top, 0, top] * 50, dtype)
    expected = np.bincount(keys.astype(int))
    assert_array_equal(reduc.groupby(keys, agg.count()), expected, strict=True)


@pytest.mark.parametrize(
    "keys, counts",
    [
        (np.array([], int), []),
        (np.array([-1, -5]), []),
        (np.array([-(2**63), -(2**32), 1 - 2**32, 1]), [0, 1]),
        (np.ma.masked_equal([1, 99], 99), [0, 1]),
        (np.ma.masked_equal([99], 99), []),
        (to_arrow(np.array([99, 2]), np.array([True, False]), 3), [0, 0, 1]),
        ([2, 0], [1, 0, 1]),
    ],
)
def test_dropped_keys_imply_no_bins(keys, counts):
    assert reduc.groupby(keys, agg.count()).tolist() == counts
    assert reduc.reduce(agg.by(keys)).tolist() == counts


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_monthly_climatology(axis, order):
    rng = np.random.default_rng(3)
    field = np.asarray(rng.normal(size=(60, 90, 121)), np.float32, order)
    field[rng.random(field.shape) < 0.1] = nan
    months = np.arange(field.shape[axis]) % 12
    dims = range(axis % 3, axis % 3 + 1)
    bins = [(months.reshape(-1, *[1] * (3 - dims.stop)), 12)]
    check_on_threads(
        lambda: reduc.groupby(
            months, [agg.mean(field), agg.where(agg.max(field))], axis=axis
        ),
        [
            binned(bins, "mean", field, dims=dims),
            binned(bins, "max", field, dims=dims, pick=True),
        ],
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["first", "last", "fold"])
def test_order_is_kept_along_a_later_dim(name, order):
    keys = np.arange(300) % 12
    x = np.asarray(np.random.default_rng(5).integers(9, size=(40, 300)), order=order)
    expected = binned([(keys, 13)], name.replace("fold", "digits"), x, dims=range(1, 2))
    assert_matches(reduc.groupby(keys, make_reducer(name, x), 13, axis=1), expected)


def test_keys_of_several_dims_count_positions_in_row_major_order():
    regions = np.asfortranarray([[0, 1, 0], [1, 1, 0]])
    x = np.asfortranarray(np.arange(12).reshape(2, 2, 3))
    reducers = agg.sum(x), agg.where(agg.last_n(x, 2))
    sums, lasts = reduc.groupby(regions, reducers, axis=(1, 2))
    assert sums.tolist() == [[7, 8], [25, 26]]
    assert lasts.tolist() == [[[5, 2], [4, 3]]] * 2


def test_categories_follow_the_bins_outermost_first():
    keys, a, b = np.indices((2, 3, 4)).reshape(3, -1)
    x = np.arange(24 * 5).reshape(24, 5)
    nested = agg.by(a, agg.by(b, agg.first_n(x, 1)))
    assert reduc.groupby(keys, nested).tolist() == x.reshape(2, 3, 4, 5, 1).tolist()


@pytest.mark.parametrize("width", [2, 3])
def test_codes_of_full_rank_leave_the_keys_their_dim(width):
    keys, x = np.array([0, 1, 1]), np.arange(3 * width).reshape(3, width)
    actual = reduc.groupby(keys, agg.by(x % 2, agg.sum(x), 2), 2)
    bins = [(keys[:, None], 2), (x % 2, 2)]
    assert_matches(actual, binned(bins, "sum", x, dims=range(1)))


def test_keys_and_values_fuse_and_the_result_feeds_further_work():
    @reduc.jit
    def shares(x, size):
        totals = reduc.groupby(x % size, agg.sum(x * x), size)
        return totals / totals.sum()

    x = np.arange(1000)
    for size in (3, 10):
        assert_allclose(shares(x, size), np.bincount(x % size, x * x) / (x * x).sum())
    assert shares.explain(x, 3).count("over memory") == 3


def test_keys_may_come_from_a_reduction():
    x = np.random.default_rng(4).normal(size=(500, 6))
    winners = reduc.jit(lambda x: reduc.groupby(x.argmax(1), agg.mean(x.max(1)), 6))
    assert_matches(winners(x), binned([(x.argmax(1), 6)], "mean", x.max(1)))


def test_several_reducers_take_one_pass():
    @reduc.jit
    def summary(keys, x):
        reducers = agg.count(), agg.var(x), agg.where(agg.max(x), keys), agg.last(x)
        return reduc.groupby(keys, reducers, 5)

    plan = summary.explain(np.zeros(9973, int), np.ones(9973))
    assert (
        sum("9973" in line for line in plan.splitlines() if "over memory" in line) == 1
    )


def test_out_may_be_strided_and_may_overlap_the_rows():
    keys, x = np.array([2, 0, 2, 1]), np.array([1.0, 2, 4, 8])
    out = x[2::-1]
    assert reduc.groupby(keys, agg.sum(x), 3, out=out) is out
    assert x.tolist() == [5, 8, 2, 8]
    reduc.groupby(keys, agg.sum(np.ones(4), initial=out), 3, out=out)
    assert x.tolist() == [7, 9, 3, 8]


def test_a_hundred_sizes_compile_once():
    keys, x = np.arange(5000) % 20, np.ones(5000, np.float32)
    reduc.groupby(keys, agg.max(x, initial=0), 20)
    before = reduc.cache_info().compilations
    for size in range(21, 3021, 30):
        assert reduc.groupby(keys, agg.max(x, initial=-size), size)[-1] == -size
    assert reduc.cache_info().compilations == before


# Errors


@pytest.mark.parametrize(
    "dtype, key",
    [
        ("int8", 3),
        ("uint8", 255),
        ("uint32", 2**32 - 1),
        ("int64", 2**32),
        ("int64", 2**63 - 1),
        ("uint64", 2**64 - 1),
    ],
)
@pytest.mark.parametrize("row", [0, MANY_ROWS // 2, MANY_ROWS - 1])
def test_a_key_past_the_end_is_an_error_only_in_a_kept_row(row, dtype, key):
    keys, x = np.zeros(MANY_ROWS, dtype), np.ones(MANY_ROWS)
    keys[row] = key
    is_bad = keys != 0
    with using_threads(3):
        for reducer in (agg.sum(x), agg.first(x), agg.last(x)):
            with pytest.raises(ValueError, match="key"):
                reduc.groupby(keys, reducer, 3)
        with pytest.raises(ValueError):
            reduc.groupby(np.zeros_like(keys), agg.by(keys, size=3), 2)
        for counts in [
            reduc.groupby(keys, agg.count(), 3, where=~is_bad),
            reduc.groupby(np.ma.MaskedArray(keys, is_bad), agg.count(), 3),
            reduc.groupby(keys, agg.by(0 - is_bad, size=1), 3)[:, 0],
            reduc.groupby(0 - is_bad, agg.by(keys, size=3), 1)[0],
        ]:
            assert counts.tolist() == [MANY_ROWS - 1, 0, 0]


def test_a_row_whose_value_is_skipped_may_have_any_key():
    keys, x = np.array([0, 99]), np.array([1, nan])
    assert reduc.groupby(keys, agg.sum(x), 2).tolist() == [1, 0]
    with pytest.raises(ValueError, match="key 99"):
        reduc.groupby(keys, (agg.sum(x), agg.count()), 2)


def test_a_key_past_the_end_of_a_shared_table_or_of_none():
    keys = np.arange(MANY_ROWS) + (MANY_BINS - MANY_ROWS + 1)
    for size in (MANY_BINS, 0):
        with using_threads(3), pytest.raises(ValueError, match="key"):
            reduc.groupby(keys, agg.count(), size)
    assert reduc.groupby(-keys, agg.max_n(keys, 2), 0).shape == (0, 2)


KEYS, X = np.array([0, 1, 0]), np.ones((3, 4))


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: reduc.groupby(KEYS * 1.0, agg.count(), 2), TypeError, "integer"),
        (lambda: reduc.groupby(KEYS * 1.0, agg.count()), TypeError, "integer"),
        (lambda: reduc.groupby(KEYS.view("M8[s]"), agg.count(), 2), TypeError, None),
        (lambda: reduc.reduce(agg.by(KEYS * 1.0, size=2)), TypeError, "integer"),
        (lambda: reduc.groupby(KEYS, agg.count(), 2.0), TypeError, None),
        (lambda: reduc.groupby(KEYS, agg.count(), KEYS), (TypeError, ValueError), None),
        (lambda: reduc.groupby(KEYS, agg.count(), -1), ValueError, "-1"),
        (lambda: reduc.groupby(KEYS, agg.by(KEYS, size=-2), 2), ValueError, "-2"),
        (lambda: reduc.groupby(KEYS, agg.count(), 2**31), MemoryError, "bins"),
        (lambda: reduc.groupby(KEYS, agg.count(), 2**63 - 1), MemoryError, "bins"),
        (lambda: reduc.groupby(KEYS << 40, agg.count()), MemoryError, "bins"),
        (
            lambda: reduc.groupby(KEYS, agg.by(KEYS, size=2**32), 2**32),
            MemoryError,
            None,
        ),
        (
            lambda: reduc.groupby(KEYS, agg.max_n(KEYS, 1024), 2**31 - 1),
            MemoryError,
            None,
        ),
        (lambda: reduc.groupby(KEYS, X), TypeError, "agg"),
        (lambda: reduc.groupby(KEYS, agg.sum(X), axis=1), ValueError, None),
        (
            lambda: reduc.groupby(KEYS, agg.sum(X), axis=2),
            np.exceptions.AxisError,
            None,
        ),
        (lambda: reduc.groupby(KEYS[:2], agg.sum(X)), ValueError, None),
        (lambda: reduc.groupby(KEYS, agg.sum(X, initial=X)), ValueError, None),
        (lambda: reduc.groupby(KEYS, agg.sum(X), out=X.copy()), ValueError, "shape"),
        (
            lambda: reduc.groupby([[0]], agg.sum(np.ones((1, 1, 1))), axis=(0, 2)),
            ValueError,
            "adjacent",
        ),
        (
            lambda: reduc.jit(lambda keys: reduc.groupby(keys, agg.count()))(KEYS),
            (TypeError, ValueError),
            "size",
        ),
        (
            lambda: reduc.jit(lambda size: reduc.groupby(KEYS, agg.count(), size))(-1),
            ValueError,
            "-1",
        ),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_too_many_bins_are_refused_before_any_row_is_read():
    def refuse():
        keys = guarded.unreadable(4096, np.int64)
        with pytest.raises(MemoryError):
            reduc.groupby(keys, agg.max_n(keys, 1024), 2**31 - 1)

    assert guarded.exit_code_of(refuse) == 0
