"""Fused programs pass over memory once, and store nothing of the input's size."""

import itertools
import re

import numpy as np
import pytest
import reduc
from numpy.testing import assert_allclose, assert_array_equal
from reduc import agg

SHAPE = (300, 200)
X, Y = np.random.default_rng(0).normal(size=(2, *SHAPE))
ROW = Y[0]


def passes(jitted, *arguments):
    """The shape of the space of each pass over memory."""
    shapes = re.findall(r"over memory, of shape \((.*)\)", jitted.explain(*arguments))
    return [tuple(map(int, re.findall(r"\d+", shape))) for shape in shapes]


def stats(x, y, row):
    z = np.where(x > 0, x * y, 0.0)
    return z.mean(0), z.max(0)


def correlation(x, y, row):
    covariance = (x * y).mean(1) - x.mean(1) * y.mean(1)
    return (covariance / (x.std(1) * y.std(1)),)


def deviation(x, y, row):
    return (abs(x - x.mean(0)).sum(0),)


def softmax_entropy(x, y, row):
    e = np.exp(x - x.max(1, keepdims=True))
    p = e / e.sum(1, keepdims=True)
    return (-(p * np.log(p)).sum(1),)


#: Each takes two matrices and a row, and is NumPy code too.
PASSES = {
    "elementwise": (lambda x, y, row: (x * y + row, np.exp(x) > y), 1),
    "norm": (lambda x, y, row: (np.sqrt(((x - row) ** 2).sum(1)),), 1),
    "stats": (stats, 1),
    "correlation": (correlation, 1),
    "separate inputs": (lambda x, y, row: (x.sum(), y.min(), (x * row).max()), 1),
    "separate skipping": (
        lambda x, y, row: (np.nanmean(x), np.nanargmax(y), x.sum(where=y > 0)),
        1,
    ),
    "initial": (lambda x, y, row: (x.sum(0, initial=5), y.max(0), x.var(0)), 1),
    "other dims": (lambda x, y, row: (x.sum(0), x.sum(1)), 2),
    "deviation": (deviation, 2),
    "z-scores": (lambda x, y, row: ((x - x.mean(0)) / x.std(0),), 2),
    "softmax": (softmax_entropy, 3),
}


@pytest.mark.parametrize("function, count", PASSES.values(), ids=PASSES)
def test_passes_over_memory(function, count):
    jitted = reduc.jit(function)
    assert passes(jitted, X, Y, ROW) == [SHAPE] * count
    for actual, expected in zip(jitted(X, Y, ROW), function(X, Y, ROW), strict=True):
        assert_allclose(actual, expected, rtol=1e-9, strict=True)


def test_masks_and_vacancy_need_no_pass_of_their_own():
    @reduc.jit
    def summary(x, y):
        reducers = agg.count(x), agg.min(x, fill=0), agg.where(agg.max(x), y)
        spoilt = reduc.sum(x, 0, skip="none"), reduc.any(x, 0, skip="none")
        return reduc.reduce(reducers, 0), spoilt, reduc.mean(x, 0, min_count=3)

    assert passes(summary, np.ma.masked_less(X, 0), np.ma.masked_less(Y, 0)) == [SHAPE]


def test_work_on_a_row_is_done_once_for_all_rows():
    jitted = reduc.jit(lambda x, row: (x * np.exp(row)).sum(1))
    assert passes(jitted, X, ROW) == [ROW.shape, SHAPE]
    assert_allclose(jitted(X, ROW), X @ np.exp(ROW))


def test_nothing_of_the_size_of_the_input_is_allocated(fresh_python):
    growth = fresh_python("""
        import re, numpy as np, reduc
        from reduc import agg

        def peak():
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

        x = np.ones((8192, 8192), np.int8)
        masked = np.ma.MaskedArray(x, np.full(x.shape, False))
        for function, argument in [
            (lambda x: (reduc.ifelse(x > 0, x * 0.5, 0).mean(0), (x + 1).max(0)), x),
            (lambda x: abs(x - x.mean(0)).sum(0), x),
            (lambda x: ((x - x.mean(1, keepdims=True)) / x.std()).max(), x),
            (lambda x: reduc.reduce(agg.where(agg.max_n(x * 2, 3), x + 1), 1), x),
            (lambda x: reduc.sum(x + 1, 0, where=x > 0, skip="none"), masked),
            (lambda x: x + 1, x),
        ]:
            jitted = reduc.jit(function)
            jitted(argument[:300, :300])  # The compiler needs memory too.
            before = peak()
            jitted(argument)
            print((peak() - before) / x.nbytes)
    """)
    *fused, stored = map(float, growth.split())
    assert max(fused) < 0.2
    assert stored > 0.7, "the measure does not see a result of that size"


def test_a_space_far_larger_than_its_inputs():
    a, b = np.arange(12_000, dtype=np.int32)[:, None], np.arange(0, 24_000, 3)
    nearest = reduc.jit(lambda a, b: abs(a - b).min(axis=1).sum())
    assert passes(nearest, a, b) == [(12_000, 8_000), (12_000,)]
    assert int(max(re.findall(r"scratch +(\d+)", nearest.explain(a, b)), key=int)) < 1e6
    assert nearest(a, b) == np.count_nonzero(a % 3)


def siblings(x, y):
    return x.sum(0), y.sum(0), (x * y).max(0), (x > 0).sum(), y.argmin()


def arithmetic_on_siblings(x, y):
    return (x.sum(1) * y.max(1) + np.count_nonzero(y, axis=1),)


def stages(x, y):
    return ((x - y.max(0)).min(1), abs(y * y * y + 7 - x.sum(1, keepdims=True)).sum(0))


def elementwise(x, y):
    return x + 1, y * 2, np.where(y % 3 > 0, x, y)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "function", [siblings, arithmetic_on_siblings, stages, elementwise]
)
def test_later_calls_may_broadcast_differently(function, reverse):
    rng = np.random.default_rng(0)
    full, row, column = (150, 150), (1, 150), (150, 1)
    shapes = [(full, full), (full, row), (column, full), (row, column), (row, row)]
    jitted = reduc.jit(function)
    for pair in shapes[:: -1 if reverse else 1]:
        x, y = (rng.integers(-99, 99, shape) for shape in pair)
        for actual, expected in zip(jitted(x, y), function(x, y), strict=True):
            assert_array_equal(actual, expected, strict=True)


def test_spaces_share_a_pass_only_while_they_are_equal():
    totals = reduc.jit(lambda x, y: (x.sum(), y.sum()))
    x = np.arange(1000)
    for left, right in itertools.product([700, 900, 1, 0], repeat=2):
        assert totals(x[:left], x[:right]) == (x[:left].sum(), x[:right].sum())
        assert len(passes(totals, x[:left], x[:right])) == 1 + (left != right)


def test_a_later_call_that_does_not_broadcast_is_refused():
    dot = reduc.jit(lambda x, y: (x * y).sum())
    assert_allclose(dot(X, Y), np.vdot(X, Y))
    with pytest.raises(ValueError, match=r"\(300, 200\).*\(299, 200\)"):
        dot(X, Y[1:])


def test_each_of_the_joined_reductions_keeps_its_empty_case():
    empty = np.empty((0, 2))
    fine = reduc.jit(lambda x: (x.sum(0) + 1, x.max(0, initial=3), x.mean(0), x.all(0)))
    assert_array_equal(fine(empty), [[1, 1], [3, 3], [np.nan] * 2, [True] * 2])
    with pytest.raises(ValueError):
        reduc.jit(lambda x: (x.sum(0), x.max(0)))(empty)


def test_a_float_sum_stays_accurate_beside_other_reductions():
    @reduc.jit
    def together(x, start):
        fold = reduc.mapreduce(None, lambda p, q: q - p, x, axis=0)
        return x.sum(0), x.sum(0, initial=start), fold, x.var(0), x.argmax(0)

    x = np.full((500_000, 2), 0.1, np.float32)
    total, continued, *rest = together(x, np.zeros(2, np.float32))
    assert_allclose([total, continued], 50_000, rtol=64 * np.finfo(np.float32).eps)
    assert_array_equal(rest, 0)


def test_unrelated_reductions_join_only_while_their_state_is_small():
    columns = list(np.random.default_rng(1).normal(size=(12, 50)))
    describe = reduc.jit(lambda *xs: [(x.mean(), x.std(), x.max()) for x in xs])
    assert len(columns) // 3 <= len(passes(describe, *columns)) <= len(columns)
    expected = [(x.mean(), x.std(), x.max()) for x in columns]
    assert_allclose(describe(*columns), expected)
