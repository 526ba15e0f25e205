"""Whatever NumPy would take as an array, and the functions and results as objects."""

import array
import copy
import gc
import inspect
import pickle
import pydoc
import re
import sys
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
import reduc
from numpy.exceptions import AxisError
from numpy.testing import assert_array_equal

NAMES = sorted({*reduc.__all__} & {*np.__all__} | {"logsumexp"})
GRID = np.array([[3.0, 0, 7], [2, 9, 4]])
GRID.flags.writeable = False


def assert_same(actual, wanted):
    assert type(actual) is type(wanted)
    assert_array_equal(actual, wanted, strict=True)


class Subclass(np.ndarray):
    pass


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return GRID


class Described:
    __array_interface__ = GRID.__array_interface__


ARRAY_LIKES = {
    "nested lists": GRID.tolist(),
    "tuple": (1, 2.5, True),
    "list of arrays": list(GRID),
    "range": range(5),
    "int": 3,
    "float": 2.5,
    "bool": True,
    "NumPy scalar": np.int8(-3),
    "rank 0": np.array(2.5, np.float32),
    "read-only": GRID,
    "big-endian": GRID.astype(">i2"),
    "unaligned": np.frombuffer(b"\0" + GRID.tobytes(), offset=1),
    "field": np.array([(1, 2.5), (3, 4.5)], "u1, >f8")["f1"],
    "bools beyond 1": np.uint8([2, 0, 255]).view(bool),
    "rank 32": GRID.reshape(2, *[1] * 30, 3),
    "array.array": array.array("h", [1, -2, 3]),
    "bytearray": bytearray(b"abc"),
    "memoryview": memoryview(GRID),
    "__array__": Convertible(),
    "__array_interface__": Described(),
}


@pytest.mark.parametrize("kind", ARRAY_LIKES)
def test_array_likes(kind):
    a = ARRAY_LIKES[kind]
    for name, axis in [("sum", None), ("max", 0), ("argmax", -1), ("mean", None)]:
        assert_same(getattr(reduc, name)(a, axis), getattr(np, name)(a, axis))


def test_integers_beyond_int64_and_long_longs():
    assert reduc.max(2**63) == 2**63
    assert_same(reduc.max(GRID.astype(np.longlong), axis=1), np.array([7, 9]))


def test_a_subclass_gives_a_plain_array():
    assert_same(reduc.sum(GRID.view(Subclass), axis=0), GRID.sum(axis=0))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("name", ["sum", "max", "argmax", "nanmean", "any"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_matrix_stays_one(name, axis):
    a = np.matrix(GRID)
    assert_same(getattr(reduc, name)(a, axis), getattr(np, name)(a, axis))


def test_memmaps_in_and_out(tmp_path):
    np.save(tmp_path / "in.npy", GRID.astype(">f4"))
    mapped = np.load(tmp_path / "in.npy", mmap_mode="r")
    assert_same(reduc.sum(mapped, axis=0), np.sum(mapped, axis=0))
    out = np.memmap(tmp_path / "out", np.float32, "w+", shape=2)
    assert reduc.max(mapped, axis=1, out=out) is out
    out.flush()
    assert np.fromfile(tmp_path / "out", np.float32).tolist() == [7, 9]


@pytest.mark.parametrize(
    "labelled", [pd.Series([1.0]), pd.DataFrame(GRID), pd.Index([1]), pd.array([1])]
)
def test_plain_names_refuse_pandas(labelled):
    with pytest.raises(TypeError, match=r"reduc\.sum.*reduc\.nanmean"):
        reduc.sum(labelled)


@pytest.mark.parametrize(
    "dtype",
    ["float32", "Float64", "Int16", "UInt64", "int32[pyarrow]", "double[pyarrow]"],
)
def test_nan_forms_skip_what_pandas_skips(dtype):
    column = pd.Series([50, 4, None, 1, 7, None], dtype=dtype)
    for part in (column, column[1:], column[::-2], pd.concat([column, column])):
        assert reduc.nansum(part) == part.sum()
        assert reduc.nanmean(part) == pytest.approx(part.mean())
        assert reduc.nanargmax(part) == part.argmax()


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]"])
def test_nullable_booleans(dtype):
    assert (
        reduc.nansum(pd.Series([True, True, None, False, True], dtype=dtype)[1:]) == 2
    )


@pytest.mark.parametrize("dtype", ["float64", "Float64", "double[pyarrow]"])
def test_nan_forms_unwrap_a_frame(dtype):
    frame = pd.DataFrame({"a": [1, None, 3], "b": [4, 5, None]}, dtype=dtype)
    assert reduc.nanmean(frame, axis=0).tolist() == [2, 4.5]


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_pandas_times(zone):
    times = pd.Series(pd.to_datetime(["2021-03-04", None, "2020-01-01"]))
    times = times.dt.tz_localize(zone)
    assert reduc.nanmax(times) == times.max().to_datetime64()


@pytest.mark.parametrize(
    "dtype", ["c8", "c16", "g", "O", "U3", "S2", "V4", "i4,f8", np.dtypes.StringDType()]
)
def test_an_unsupported_dtype_is_named(dtype):
    a = np.zeros(2, dtype)
    for given in (a, a.view(Subclass)):
        with pytest.raises(TypeError, match=re.escape(str(a.dtype))):
            reduc.sum(given)
    with pytest.raises(TypeError, match=re.escape(a.dtype.name)):
        reduc.sum(GRID, dtype=dtype)


def test_a_sparse_matrix_is_refused():
    with pytest.raises(TypeError, match="sparse"):
        reduc.sum(pytest.importorskip("scipy.sparse").eye(3))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("sum([[1], [1, 2]])", ValueError),
        ("sum(a, axis=2)", AxisError),
        ("sum(a, axis=(0, -2))", ValueError),
        ("sum(a, axis=1.0)", TypeError),
        ("sum(a, axis=True)", TypeError),
        ("sum(a, axis='')", TypeError),
        ("sum(a, 0, axis=0)", TypeError),
        ("sum(a, dtype='real')", TypeError),
        ("sum(a, ddof=1)", TypeError),
        ("sum(a, order='fold')", TypeError),
        ("sum(a, weights=a)", TypeError),
        ("max(a, dtype=float)", TypeError),
        ("mean(a, initial=1)", TypeError),
        ("sum(a, where=[True, False])", ValueError),
        ("sum(a[0], where=a > 0)", ValueError),
        ("sum(a[:1], where=a > 0)", ValueError),
        ("sum(a, axis=0, out=np.empty(2))", ValueError),
        ("sum(a, axis=0, out=np.empty((1, 3)))", ValueError),
        ("sum(a, axis=0, out=a[0])", ValueError),
        ("sum(a, axis=0, out=[0, 0, 0])", TypeError),
        ("max(a[:0])", ValueError),
        ("argmax(a[:0], axis=0)", ValueError),
        ("nanargmax(a * np.nan, axis=0)", ValueError),
        ("max(np.uint8([1]), initial=-1)", OverflowError),
        ("var(a, ddof='1')", TypeError),
        ("var(a, ddof=1, correction=1)", ValueError),
        ("sum(np.broadcast_to(1.0, (2**57, 2)), axis=1)", MemoryError),
        ("sum()", TypeError),
    ],
)
def test_errors_have_numpy_s_types(call, error):
    for module in (np, reduc):
        with pytest.raises(error):
            eval(f"module.{call}", {"module": module, "np": np, "a": GRID})


def test_an_unknown_keyword_is_blamed_on_the_function_called():
    with pytest.raises(TypeError, match="nanvar.*'mean'"):
        reduc.nanvar(GRID, mean=1)


def test_nanmax_continues_in_place_past_a_chunk_of_nan():
    highest = reduc.nanmax([[np.nan, 1]], axis=0)
    reduc.nanmax([[5.0, 0]], axis=0, initial=highest, out=highest)
    assert highest.tolist() == [5, 1]


def test_out_may_overlap_the_input_and_survives_a_bad_argument():
    a = GRID.copy()
    with pytest.raises(AxisError):
        reduc.sum(a, axis=2, out=a[1])
    reduc.sum(a, axis=0, out=(a[1, ::-1],))
    assert_same(a[1, ::-1], GRID.sum(axis=0))


@pytest.mark.parametrize("columns", [3, 3000])
def test_a_result_is_writable_and_outlives_everything_else(columns):
    a = np.ones((1, columns))
    result, alive = reduc.max(a, axis=0, initial=0)[1:], weakref.ref(a)
    assert not np.shares_memory(result, a)
    del a
    assert alive() is None
    reduc.max(np.zeros((1, columns)), axis=0, initial=0)
    result += 1
    assert_same(pickle.loads(pickle.dumps(result)), np.full(columns - 1, 2.0))


def test_results_follow_the_memory_order_of_the_input():
    a = np.ones((3, 4, 5), order="F")
    assert reduc.sum(a, axis=1).strides == np.sum(a, axis=1).strides


@pytest.mark.parametrize(
    "call",
    [
        lambda a, out: reduc.sum(a),
        lambda a, out: reduc.sum(a, axis=0),
        lambda a, out: reduc.max(a.view("M8[s]"), axis=0),
        lambda a, out: reduc.sum(a, axis=0, where=a, initial=out, out=out),
        lambda a, out: reduc.mapreduce(abs, lambda p, q: p - q, a, axis=0),
        lambda a, out: pytest.raises(AxisError, reduc.sum, a, axis=5),
        lambda a, out: pytest.raises(ValueError, reduc.sum, a, out=out),
    ],
)
def test_calls_leak_no_references_or_objects(call):
    a, out = np.ones((2, 100)), np.ones(100)

    def after_calls(count):
        for _ in range(count):
            call(a, out)
        gc.collect()
        references = [sys.getrefcount(x) for x in (a, out, a.dtype, reduc.sum)]
        return references, tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (references, held), (later, held_later) = after_calls(300), after_calls(300)
    finally:
        tracemalloc.stop()
    assert later == references
    assert held_later - held < 300 * sys.getsizeof(object())


@pytest.mark.parametrize("name", NAMES)
def test_the_functions_behave_as_functions(name):
    function = getattr(reduc, name)
    assert (function.__module__, function.__name__) == ("reduc", name)
    assert pickle.loads(pickle.dumps(function)) is function
    assert copy.deepcopy(function) is function
    assert inspect.isroutine(function)
    assert re.search(rf"{name}\(\s*a:", pydoc.plain(pydoc.render_doc(function)))
    assert f">>> reduc.{name}(" in function.__doc__


def test_the_functions_can_be_weakly_referenced():
    """Caches keyed by a function, such as `jax.jit`'s, rely on it."""
    assert weakref.ref(reduc.sum)() is reduc.sum


@pytest.mark.parametrize("name", [name for name in NAMES if hasattr(np, name)])
def test_signatures_extend_numpy_s(name):
    ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (reduc, np))
    assert set(theirs) - {"mean"} <= set(ours)
    positional = [p.name for p in theirs.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    assert list(ours)[: len(positional)] == positional


def outcome(function, arguments, keywords):
    try:
        return repr(function(*arguments, **keywords))
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("name", NAMES)
def test_the_shortcut_agrees_with_the_general_path(name):
    function = getattr(reduc, name)
    axes = [None, 0, -1, 2, (), (1, 0), (0, 0), (0, 1.0), [0], True, np.int8(1), 2**32]
    calls = [
        *(
            ((GRID, axis), {})
            for axis in [*axes, 2**63 - 1, -(2**63), 2**70, (0,) * 99]
        ),
        *(((GRID,), {"axis": axis, "keepdims": True}) for axis in axes),
        *(((GRID,), {"keepdims": x}) for x in (False, 1, None, np.True_, GRID)),
        *(((GRID,), {"ddof": x}) for x in (0, 1, 1.5, -1, 9, True, None, "1", np.nan)),
        *(((a, 0), {}) for a in (GRID[:0], GRID[0, 0, ...], GRID * np.nan, GRID * 1j)),
        ((np.ones(5000),), {}),
        ((GRID, 0), {"axis": 0}),
        ((GRID,), {"a": GRID}),
        ((GRID,), {"axes": 0}),
        ((), {"a": GRID}),
    ]
    for call in calls:
        assert outcome(function, *call) == outcome(function.__wrapped__, *call), call
