"""`ifelse` selects bits, for any mix of shapes, and reads only what it takes."""

import itertools
import mmap
import signal

import guarded
import numpy as np
import oracle
import pytest
import random_arrays as arrays
import reduc
from numpy.testing import assert_array_equal
from oracle import assert_matches, assert_same_bits

ROWS, COLUMNS = 133, 141
SHAPES = {
    "scalar": (),
    "row": (COLUMNS,),
    "column": (ROWS, 1),
    "matrix": (ROWS, COLUMNS),
}
MIXES = list(itertools.product(SHAPES, repeat=3))


def random_bits(rng, shape, dtype):
    """Any bit pattern, and often -0.0 or a NaN, quiet or not, with a payload."""
    dtype = np.dtype(dtype)
    bits = rng.integers(0, 2**64, shape, np.uint64).astype(f"u{dtype.itemsize}")
    if dtype.kind == "f":
        infinity, negative_zero = np.array([np.inf, -0.0], dtype).view(bits.dtype)
        bits = np.choose(
            rng.integers(0, 3, shape), [bits, bits | infinity, negative_zero]
        )
    return np.asarray(bits % 2 if dtype.kind == "b" else bits).view(dtype)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("mix", MIXES, ids="-".join)
def test_every_mix_of_shapes(mix, order):
    rng = np.random.default_rng(0)
    shape, *sides = (SHAPES[name] for name in mix)
    a, b = (np.asarray(random_bits(rng, s, "float32"), order=order) for s in sides)
    for condition in [
        rng.random(shape) < 0.5,
        np.ones(shape, bool),
        np.zeros(shape, bool),
        rng.choice([np.nan, 0.0, -0.0, 1.0], shape),
    ]:
        condition = np.asarray(condition, order=order)
        assert_same_bits(reduc.ifelse(condition, a, b), np.where(condition, a, b))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float64", "M8[s]"])
@pytest.mark.parametrize("condition", SHAPES)
def test_bits_of_every_width(condition, dtype):
    rng = np.random.default_rng(1)
    c = rng.random(SHAPES[condition]) < 0.5
    a, b = random_bits(rng, (2, ROWS, COLUMNS), dtype)
    assert_same_bits(reduc.ifelse(c, a, b), np.where(c, a, b))


@pytest.mark.parametrize("seed", range(40))
def test_other_ranks_layouts_and_types(seed):
    rng = np.random.default_rng(seed)
    elements = arrays.choose(rng, list(arrays.ELEMENTS.values()))
    space = arrays.random_shape(rng, rng.integers(1, 6), elements)

    def operand(dtype):
        shape = [n if rng.random() < 0.7 else 1 for n in space]
        values = arrays.random_values(rng, shape[rng.random() < 0.3 :], dtype)
        return arrays.random_layout(rng, values)

    dtypes = [rng.choice(["bool", "int16", "float32"]), *rng.choice(arrays.DTYPES, 2)]
    operands = [operand(dtype) for dtype in dtypes]
    assert_matches(reduc.ifelse(*operands), oracle.apply("where", *operands))


@pytest.mark.parametrize(
    "operands",
    [
        (True, 1, 2.5),
        (0, True, False),
        (float("nan"), -0.0, 0.0),
        ([1, 0], np.float32(1), 0.1),
        ([1, 0], np.array([3, 4], np.uint8), 255),
        ([1, 0], np.array([3, 4], np.int8), np.uint8(255)),
        (np.array([0, 2, 128], np.uint8).view(bool), 1, 2),
        (np.empty((0, 1)), np.ones(3), 2),
    ],
    ids=str,
)
def test_numbers_and_promotion(operands):
    assert_same_bits(reduc.ifelse(*operands), np.where(*operands))


def test_the_error_lists_all_the_shapes():
    with pytest.raises(ValueError, match=r"\(2, 1\).*\(3,?\).*\(2, 4\)"):
        reduc.ifelse(np.ones((2, 1)), np.ones(3), np.ones((2, 4)))


def test_only_a_missing_condition_or_taken_side_gives_a_missing_result():
    c = np.ma.array([1, 1, 0, 0, 1, 0], mask=[0, 0, 0, 0, 1, 1])
    a = np.ma.array([1, 2, 3, 4, 5, 6], mask=[0, 1, 1, 0, 0, 0])
    b = np.ma.array([7, 8, 9, 10, 11, 12], mask=[1, 0, 0, 1, 0, 0])
    assert reduc.ifelse(c, a, b).tolist() == [1, None, 9, None, None, None]
    assert reduc.ifelse([1, 0], 5, np.ma.masked).tolist() == [5, None]


def test_a_nan_that_is_not_taken_does_not_reach_a_sum():
    x = np.tile([4.0, -1.0, np.nan, 9.0], 100)
    assert reduc.jit(lambda x: reduc.ifelse(x > 0, np.sqrt(x), 0).sum())(x) == 500


#: Each gives the condition, the two sides and out, from two square matrices.
OUTS = {
    "apart": lambda x, y: (x > y, x, y, np.empty_like(x)),
    "other order": lambda x, y: (x > y, x, y, np.empty_like(x).T),
    "stepped": lambda x, y: (x[0] > 0, x[:50], 0, y[:100:2, ::-1]),
    "wider": lambda x, y: (x > y, x, y, np.empty(x.shape, np.float64)),
    "a side": lambda x, y: (x > y, x + y, x, x),
    "all three": lambda x, y: (x, x, x, x),
    "the condition": lambda x, y: (x, y, 7, x),
    "shifted": lambda x, y: (y[1:] > 0, x[:-1], y[1:], x[1:]),
    "shifted by one": lambda x, y: (True, x.ravel()[:-1], 0, x.ravel()[1:]),
    "transposed": lambda x, y: (y > 0, x.T, x, x),
    "reversed": lambda x, y: (y > 0, x[::-1, ::-1], y, x),
    "own row": lambda x, y: (y > 0, x[0], y, x),
    "own column as condition": lambda x, y: (x[:, :1], y, 1, x),
}


@pytest.mark.parametrize("arrange", OUTS.values(), ids=OUTS)
def test_out_gets_what_copies_of_the_operands_would_give(arrange):
    x, y = np.random.default_rng(2).integers(-3, 4, (2, ROWS, ROWS)).astype(np.float32)
    *operands, out = arrange(x, y)
    expected = np.where(*operands)
    assert reduc.ifelse(*operands, out=out) is out
    assert_array_equal(out, expected)


@pytest.mark.parametrize(
    "out, error",
    [
        (np.zeros(4), ValueError),
        (np.zeros(3, np.float32), TypeError),
        (np.broadcast_to(0.0, 3), ValueError),
    ],
    ids=["shape", "narrow", "read-only"],
)
def test_a_wrong_out_is_refused_and_untouched(out, error):
    with pytest.raises(error):
        reduc.ifelse([1, 0, 1], np.ones(3), 2, out=out)
    assert not out.any()


#: What becomes of the selected elements.
USES = {
    "alone": lambda selected: selected,
    "sum": lambda selected: selected.sum(),
    "column sums": lambda selected: selected.sum(0),
    "row sums": lambda selected: selected.sum(1),
}


def test_an_unreadable_side_faults_when_it_is_taken():
    side = guarded.unreadable(9, float)
    assert guarded.exit_code_of(lambda: reduc.ifelse(1, side, 0)) == -signal.SIGSEGV


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("shape", [(ROWS, COLUMNS), (999, 3), (700, 1001)], ids=str)
@pytest.mark.parametrize("condition", ["number", *SHAPES])
def test_a_uniform_condition_never_reads_the_other_side(condition, shape, use):
    taken = np.random.default_rng(3).integers(0, 9, shape).astype(np.float32)
    other = guarded.unreadable(shape, np.float32)
    extents = {"row": shape[1], "column": (shape[0], 1), "matrix": shape}
    function = reduc.jit(lambda *operands: use(reduc.ifelse(*operands)))

    def check():
        for truth, sides in [(True, (taken, other)), (False, (other, taken))]:
            c = np.full(extents.get(condition, ()), truth)
            c = truth if condition == "number" else c
            assert_array_equal(function(c, *sides), use(taken))

    assert guarded.exit_code_of(check) == 0


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("rows", [5, 333])
def test_a_column_condition_reads_each_row_from_one_side(rows, use):
    rng = np.random.default_rng(4)
    c = rng.random((rows, 1)) < 0.5
    pages = rng.integers(0, 9, (2, rows, mmap.PAGESIZE // 4)).astype(np.float32)
    sides = guarded.after_guard(pages)
    for row, is_true in enumerate(c[:, 0]):
        guarded.forbid(sides[int(is_true), row])
    function = reduc.jit(lambda *operands: use(reduc.ifelse(*operands)))

    def check():
        actual = function(c, *sides[..., :-3])
        assert_array_equal(actual, use(np.where(c, *pages[..., :-3])))

    assert guarded.exit_code_of(check) == 0
