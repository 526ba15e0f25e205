"""Replacing `np.` by `reduc.` keeps the type, dtype, shape, values and exceptions.

The calls that are drawn stay clear of the differences in docs/numpy.md, except those
that `expected` applies to NumPy's answer.
"""

import warnings

import numpy as np
import pytest
import reduc
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

TOTAL = ("dtype", "initial", "where")
EXTREME = ("initial", "where")
AVERAGE = ("dtype", "where")
SPREAD = ("dtype", "where", "ddof")

#: What each function takes beside axis and keepdims.
KEYWORDS = {
    prefix + name: (*keywords, "out")
    for prefix in ("", "nan")
    for name, keywords in {
        "sum": TOTAL,
        "prod": TOTAL,
        "min": EXTREME,
        "max": EXTREME,
        "mean": AVERAGE,
        "var": SPREAD,
        "std": SPREAD,
        "argmin": (),
        "argmax": (),
    }.items()
} | {"any": ("where", "out"), "all": ("where", "out"), "count_nonzero": ()}

FLOATS = [np.dtype(code) for code in "f8 f4 f2".split()]
INTEGERS = [np.dtype(code) for code in "i8 i4 i2 i1 u8 u4 u2 u1 ?".split()]


def is_moment(name):
    return name.endswith(("mean", "var", "std"))


def unaligned(a):
    records = np.zeros(a.shape, [("pad", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


@st.composite
def laid_out(draw, a):
    """The same elements, at other addresses."""
    if draw(st.booleans()):
        return a
    order = draw(st.permutations(range(a.ndim)))
    steps = [draw(st.sampled_from([1, -1, 2, -3])) for _ in order]
    dtype = a.dtype.newbyteorder(draw(st.sampled_from("==>")))
    # A read between the elements finds 99, which changes most results.
    shape = [a.shape[dim] * abs(step) for dim, step in zip(order, steps, strict=True)]
    base = np.full(shape, 99, dtype)
    if draw(st.sampled_from([False, False, True])):
        base = unaligned(base)
    view = base[(*(slice(None, None, step) for step in steps), ...)]
    view = view.transpose(np.argsort(order).tolist())
    view[...] = a
    return view


@st.composite
def shapes(draw):
    """Short dims, but for one that may fill vectors and blocks, and leave a tail."""
    rank = draw(st.sampled_from([2, 1, 3, 2, 4, 3, 0]))
    shape = [draw(st.sampled_from([2, 3, 1, 4, 5, 2, 3, 1, 0])) for _ in range(rank)]
    if shape and draw(st.booleans()):
        long = st.integers(6, 150)
        if rank <= 2:
            long |= st.sampled_from([33, 1025, 4099, 70_001])
        shape[draw(st.integers(0, rank - 1))] = draw(long)
    return tuple(shape)


def palette(name, dtype, computed_in):
    """Values whose result hardly depends on the order in which they are combined."""
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind == "f" and computed_in.kind == "f":
        finite = [1, -1, 0] if name.endswith("prod") else [1, -2, 0.5, 3, 0]
        return [*finite, -0.0, np.nan, np.inf, -np.inf]
    if dtype.kind == "f":
        return [1, 0, 2.5, 3]
    if is_moment(name) or computed_in.kind == "f":
        return [1, 0] if name.endswith("prod") else [1, 0, 2, 3]
    limits = np.iinfo(dtype)
    return [1, 0, 2, 3, limits.max, limits.max - 1, limits.min, limits.min + 1]


@st.composite
def arrays(draw, shape, dtype, values):
    """Each value is common, rare or absent, so that a lone NaN or extreme occurs."""
    weights = np.array([draw(st.sampled_from([0, 1, 0, 30])) for _ in values], float)
    weights[0] += 1
    stored = shape
    if draw(st.sampled_from([False, False, False, True])):
        stored = tuple(draw(st.sampled_from([extent, 1])) for extent in shape)
    random = np.random.default_rng(draw(st.integers(0, 255)))
    a = random.choice(np.array(values, dtype), stored, p=weights / weights.sum())
    a = draw(laid_out(np.asarray(a)))
    return a if stored == shape else np.broadcast_to(a, shape)


def axes(name, rank):
    if rank == 0 and is_moment(name):
        # Whether NumPy takes axis 0 here depends on the dtype and on `where`.
        return st.sampled_from([None, (), 1, -2, (0,)])
    valid = st.sampled_from([*range(-rank, rank)] or [None])
    choices = [valid, valid, valid, st.none(), st.integers(-rank - 1, rank)]
    if "arg" not in name:
        some = npst.valid_tuple_axes(rank)
        choices += [some, some, st.tuples(*[st.integers(-rank - 1, rank)] * 2)]
    return st.sampled_from(choices).flatmap(lambda choice: choice)


@st.composite
def calls(draw, name):
    def wants(keyword):
        return keyword in KEYWORDS[name] and draw(st.sampled_from([False, False, True]))

    shape, dtype = draw(shapes()), draw(st.sampled_from(FLOATS * 2 + INTEGERS))
    keywords = {"axis": draw(axes(name, len(shape)))}
    if draw(st.booleans()):
        keywords["keepdims"] = draw(st.booleans())
    if wants("dtype"):
        choices = FLOATS if is_moment(name) else FLOATS + INTEGERS
        keywords["dtype"] = draw(st.sampled_from(choices))
    computed_in = keywords.get("dtype", dtype)
    a = draw(arrays(shape, dtype, palette(name, dtype, computed_in)))
    if wants("where"):
        kept = shape[draw(st.integers(0, len(shape))) :]
        keywords["where"] = draw(arrays(kept, bool, [True, False]))
    # NumPy's min and max take no `where` without an `initial`.
    if wants("initial") or ("where" in keywords and name.endswith(("min", "max"))):
        values = {"b": [True, False], "f": [2, 0.5, -1.0]}.get(computed_in.kind, [2, 0])
        keywords["initial"] = draw(st.sampled_from(values))
    if wants("ddof"):
        keywords["ddof"] = draw(st.sampled_from([1, 0, 2, 0.5]))
    return a, keywords, wants("out")


def expected(name, a, **keywords):
    """NumPy's result, but for the values in which reduc differs on purpose."""
    with warnings.catch_warnings(action="ignore"):
        result = getattr(np, name)(a, **keywords)
        values = result
        if is_moment(name) or (name.endswith("sum") and result.dtype.kind == "f"):
            # NumPy rounds at each step, which takes float16 far from the true value.
            exact = a.astype(np.float64)
            values = getattr(np, name)(exact, **keywords | {"dtype": np.float64})
        if "ddof" in KEYWORDS[name]:
            # NumPy divides by zero when ddof >= n.
            values = np.where(np.isinf(values), np.nan, values)
        if name.startswith("nanarg") and a.dtype.kind == "f":
            # NumPy stands an infinity in for NaN, which then ties with a real one.
            values = getattr(np, name)(np.clip(a, -9, 9), **keywords)
        values = np.asarray(values).astype(result.dtype)
        return values if isinstance(result, np.ndarray) else values[()]


def assert_same(actual, wanted):
    assert type(actual) is type(wanted)
    assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind == "f":
        tolerance = {2: 2e-3, 4: 1e-5, 8: 1e-11}[wanted.dtype.itemsize]
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, wanted)


def test_every_function_with_a_numpy_name_is_covered():
    assert set(KEYWORDS) == set(reduc.__all__) & set(np.__all__)


@pytest.mark.parametrize("name", KEYWORDS)
@given(data=st.data())
def test_agrees_with_numpy(name, data):
    a, keywords, has_out = data.draw(calls(name))
    function, before = getattr(reduc, name), a.tobytes()
    try:
        wanted = expected(name, a, **keywords)
    except (ValueError, TypeError) as error:
        with pytest.raises(type(error)):
            function(a, **keywords)
        return

    if has_out:
        out = data.draw(laid_out(np.full(wanted.shape, 99, wanted.dtype)))
        assert function(a, **keywords, out=out) is out
        assert_same(out.astype(wanted.dtype), np.asarray(wanted))
    else:
        assert_same(function(a, **keywords), wanted)
    assert a.tobytes() == before
