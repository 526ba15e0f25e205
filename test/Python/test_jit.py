"""What `jit` traces, and how a jitted function is called."""

import operator
import os
import pickle
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import numpy as np
import oracle
import pytest
import reduc
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_matches
from random_arrays import DTYPES, FLOATS, INTEGERS
from reduc import agg

MATRIX = np.arange(12.0).reshape(3, 4) - 5

UNARY = """negative absolute invert logical_not square floor ceil sqrt isnan
    isinf isfinite""".split()
BINARY = """add subtract multiply divide floor_divide remainder minimum maximum equal
    not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor left_shift right_shift""".split()
OPERATORS = """add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le gt
    ge eq ne""".split()


def edges(dtype):
    """The values of a type on which operations go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, limits.smallest_subnormal, 0.1, 0.5, 1, 2, 2.5, 3, 7, 300, 1000.5]
        sizes += [limits.max, np.inf, np.nan]
        return np.array([*sizes, *np.negative(sizes)], dtype)
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 100, -1, -2, -7, limits.bits - 1, limits.bits]
    values += [limits.min, limits.min + 1, limits.max - 1, limits.max, 2**53 + 1]
    return np.array([x for x in values if limits.min <= x <= limits.max], dtype)


def trace(name, *operands):
    return reduc.jit(lambda *traced: getattr(np, name)(*traced))(*operands)


def check_ufuncs(names, *operands):
    """Those that NumPy refuses must be refused, and the rest share a program."""
    expected = {}
    for name in names:
        try:
            expected[name] = oracle.apply(name, *operands)
        except TypeError:
            with pytest.raises(TypeError):
                trace(name, *operands)
    every = reduc.jit(lambda *xs: {name: getattr(np, name)(*xs) for name in expected})
    for name, actual in every(*operands).items():
        print("checking", name)
        assert_matches(actual, expected[name])


def assert_within_ulps(actual, exact, dtype, ulps):
    limits = np.finfo(dtype)
    assert actual.dtype == dtype
    rtol, atol = ulps * float(limits.eps), ulps * float(limits.smallest_subnormal)
    assert_allclose(actual, exact.astype(dtype).astype(float), rtol=rtol, atol=atol)


def compilations():
    return reduc.cache_info().compilations


@pytest.mark.parametrize("dtype", DTYPES)
def test_unary_ufuncs(dtype):
    check_ufuncs(UNARY, edges(dtype))


@pytest.mark.parametrize(
    "left, right",
    [
        *((dtype, dtype) for dtype in DTYPES),
        ("bool", "int8"),
        ("uint8", "int8"),
        ("int64", "uint64"),
        ("uint64", "int8"),
        ("int16", "float16"),
        ("float32", "int32"),
        ("float16", "float64"),
    ],
)
def test_binary_ufuncs(left, right):
    check_ufuncs(BINARY, edges(left)[:, None], edges(right))


@pytest.mark.parametrize(
    "dtype, number",
    [("bool", 3), ("int8", 3), ("uint8", 0.5), ("float16", 0.1), ("float32", True)],
)
def test_a_bare_number_adopts_the_type_of_the_array(dtype, number):
    check_ufuncs(BINARY, edges(dtype), number)


def test_a_bare_number_that_does_not_fit_is_refused_but_compares():
    x = np.array([0, 255], np.uint8)
    add, less = reduc.jit(operator.add), reduc.jit(operator.lt)
    assert_array_equal(add(x, 1), x + 1, strict=True)
    assert_array_equal(less(x, 255), [True, False])
    for number in (256, -1):
        with pytest.raises(OverflowError, match=str(number)):
            add(x, number)
        assert_array_equal(less(x, number), x < number)


@pytest.mark.parametrize("left", [5, np.int16(5), np.array([1, 2, 5])], ids=repr)
def test_operators_either_way_round(left):
    def every(x):
        functions = [getattr(operator, name) for name in OPERATORS]
        both_ways = [f(a, b) for f in functions for a, b in [(x, left), (left, x)]]
        return [*both_ways, -x, +x, ~x, abs(-x)]

    x = np.array([1, 3, 5], np.int16)
    for actual, expected in zip(reduc.jit(every)(x), every(x), strict=True):
        assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "uint16", "int32"])
@np.errstate(all="ignore")
def test_transcendental_functions(dtype):
    functions = [np.exp, np.log, np.sin, np.cos, np.tanh]
    sweep = np.concatenate([np.linspace(-110, 110, 999), np.logspace(-9, 30, 400)])
    x = np.concatenate([edges(dtype), oracle.cast(sweep, dtype)])
    results = reduc.jit(lambda x: [f(x) for f in functions])(x)
    for f, actual in zip(functions, results, strict=True):
        assert_within_ulps(actual, f(x.astype(oracle.EXACT)), f(x).dtype, ulps=4)


@pytest.mark.parametrize("dtype", FLOATS)
@np.errstate(all="ignore")
def test_powers_of_floats(dtype):
    x = edges(dtype)
    exact = x.astype(oracle.EXACT)
    assert_within_ulps(trace("power", x[:, None], x), exact[:, None] ** exact, dtype, 4)

    exponents = [0, 1, 2, 3, 4, -1, 0.5, 2.0, -2.5]
    results = reduc.jit(lambda x: [x**exponent for exponent in exponents])(x)
    for exponent, actual in zip(exponents, results, strict=True):
        assert_within_ulps(actual, (x.astype(float) ** exponent), dtype, ulps=4)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64"])
@np.errstate(all="ignore")
def test_powers_of_integers_wrap(dtype):
    x = edges(dtype)
    check_ufuncs(["power"], x[:, None], x[x >= 0])

    def by_literals(x):
        return x**0, x**2, x**3, x**5, x**2.0, x**0.5

    for actual, expected in zip(reduc.jit(by_literals)(x), by_literals(x), strict=True):
        assert_array_equal(actual, expected, strict=True)


def test_a_negative_power_of_an_integer_is_truncated():
    bases, exponents = np.array([[-2], [-1], [0], [1], [2]]), np.array([-1, -2])
    expected = [[0, 0], [-1, 1], [0, 0], [1, 1], [0, 0]]
    assert_array_equal(trace("power", bases, exponents), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts(dtype):
    x = edges(dtype)
    if dtype in FLOATS[1:]:
        bounds = np.array([np.iinfo(integer).max for integer in INTEGERS], dtype)
        x = np.concatenate([x, bounds, -bounds, np.nextafter(bounds, 0)])
    results = reduc.jit(lambda x: [x.astype(to) for to in DTYPES])(x)
    for to, actual in zip(DTYPES, results, strict=True):
        assert_matches(actual, oracle.apply("astype", x, dtype=to))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.clip(x, -1, 2.5),
        lambda x: np.clip(x, 3, -3),
        lambda x: np.clip(x, None, MATRIX[0]),
        lambda x: np.clip(x, -np.inf, np.nan),
        lambda x: x.clip(min=1),
        lambda x: x.clip(),
        lambda x: np.clip(abs(x).astype(np.uint8), -1, 300),
        lambda x: np.clip(MATRIX[0], x, 4),
        lambda x: np.where(x > 0, x, MATRIX[0]),
        lambda x: np.astype(x, np.int16),
        lambda x: np.amax(x, axis=1) - np.nanmin(x, 1),
        lambda x: np.count_nonzero(x, axis=0, keepdims=True),
        lambda x: x.sum(0) + x.prod(0) + x.mean(0) + x.min(0) + x.argmax(0),
        lambda x: (x > 0).any(axis=1) ^ (x > 0).all(axis=1),
    ],
)
def test_numpy_s_functions_and_methods(function):
    assert_array_equal(reduc.jit(function)(MATRIX), function(MATRIX), strict=True)


def test_static_arguments_by_name_and_position():
    traces = []

    @reduc.jit(static=("axis", 2))
    def spread(x, axis, halve=False):
        traces.append(axis)
        width = reduc.max(x, axis) - reduc.min(x, axis)
        return width / 2 if halve else width

    for axis in (0, 1, (0, 1), 0):
        assert_array_equal(spread(MATRIX, axis), np.ptp(MATRIX, axis))
    assert traces == [0, 1, (0, 1)]
    assert_array_equal(spread(MATRIX, halve=True, axis=1), np.ptp(MATRIX, 1) / 2)


def test_static_values_that_are_equal_but_not_alike():
    scale, x = reduc.jit(operator.mul, static=1), np.array([True])
    for factor in (1, 1.0, True, 0.0, -0.0, np.float32(0.0), np.float32(-0.0)):
        oracle.assert_same_bits(scale(x, factor), x * factor)


def test_keyword_default_and_none_arguments():
    @reduc.jit
    def total(x, weights=None, *, low=0, high=100):
        return reduc.sum(np.clip(x if weights is None else x * weights, low, high))

    x = np.array([-1, 2, 5])
    assert total(x) == total(x, None) == total(weights=None, x=x) == 7
    assert total(x, x) == total(x, weights=x) == 30
    assert total(x, low=1, high=3) == total(x, high=3, low=1) == 6
    assert (total(x, low=3), total(x, high=3), total(x, None)) == (11, 5, 7)


def test_results_keep_their_containers():
    Range = namedtuple("Range", "low high")

    @reduc.jit
    def summary(x):
        return {"range": Range(x.min(), x.max()), "rest": [(x.sum(),), 1.5]}

    for _ in range(2):
        result = summary(MATRIX)
        assert result == {"range": (-5, 6), "rest": [(6,), 1.5]}
        assert type(result["range"]) is Range


def test_each_result_has_memory_of_its_own():
    def repeats(x):
        total = x.sum(0)
        return x, +x, total, total, x.sum(0)

    results = reduc.jit(repeats)(MATRIX)
    for index, expected in enumerate(repeats(MATRIX)):
        assert_array_equal(results[index], expected)
        assert not any(np.shares_memory(results[index], x) for x in results[:index])
    assert not np.shares_memory(results[0], MATRIX)


def test_a_nested_function_is_traced_into_its_caller():
    norm = reduc.jit(lambda x, axis: np.sqrt(reduc.sum(x * x, axis)), static="axis")
    both = reduc.jit(lambda x: (norm(x, 1), norm(x=x + 1, axis=1)))
    assert_allclose(both(MATRIX), np.linalg.norm([MATRIX, MATRIX + 1], axis=2))
    assert both.explain(MATRIX).count("over memory") == 1


def test_a_nested_function_may_capture_a_traced_value():
    @reduc.jit
    def outer(x, y):
        less_x = reduc.jit(lambda z: z - x)
        return less_x(y), less_x(MATRIX[1])

    traced, constant = outer(MATRIX, MATRIX[0])
    assert_array_equal(traced, MATRIX[0] - MATRIX)
    assert_array_equal(constant, MATRIX[1] - MATRIX)


def test_a_captured_masked_array_keeps_its_mask():
    masked = np.ma.masked_less(MATRIX, 0)
    for function in (lambda x: x - masked, lambda x: np.subtract(masked, x)):
        assert_matches(reduc.jit(function)(MATRIX), oracle.to_value(function(MATRIX)))


def test_the_masked_constant_is_an_argument_like_any_other():
    select = reduc.jit(lambda c, a, b: reduc.ifelse(c, a, b))
    assert select([1, 0], 5, np.ma.masked).tolist() == [5, None]


def test_scalar_arguments_and_new_sizes_compile_nothing():
    @reduc.jit
    def excess(x, limit, start, fill):
        over = agg.sum(x - limit, where=x > limit, initial=start, fill=fill)
        return reduc.reduce(over, min_count=1)

    excess(np.arange(300.0), 0.0, 0, 0.0)
    before = compilations()
    for i in range(50):
        x, limit = np.arange(300.0 + i), 7.5 * i
        expected = (x[x > limit] - limit).sum() + i if x[-1] > limit else -0.5 * i
        assert excess(x, limit, i, -0.5 * i) == expected
    assert compilations() == before


def test_a_captured_number_is_frozen():
    factor = 2
    scale = reduc.jit(lambda x: x * factor)
    scale(MATRIX)
    factor = 3
    assert_array_equal(scale(MATRIX), 2 * MATRIX)


def test_one_trace_serves_every_type_rank_and_kind_of_array():
    total = reduc.jit(lambda x, y: reduc.sum(x * y, axis=-1))
    masked = np.ma.masked_less(MATRIX, -3)
    for x, y in [(MATRIX, 2), (MATRIX, 0.5), (edges("int8"), 3), (masked, MATRIX[0])]:
        assert_matches(total(x, y), oracle.to_value((x * y).sum(-1)))


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: x if x > 0 else -x, "ifelse"),
        (lambda x: 0 < x < 1, "ifelse"),
        (lambda x: max(x, 0), "np.maximum"),
        (lambda x: x[0], "no elements"),
        (lambda x: float(x.sum()), "no elements"),
        (lambda x: reduc.sum(MATRIX, axis=x), "static="),
        (lambda x: np.arctan(x), "cannot trace numpy.arctan"),
        (lambda x: np.sort(x), "cannot trace numpy.sort"),
        (lambda x: np.add.reduce(x), "numpy.add"),
        (lambda x: reduc.sum(x, out=np.empty(())), "out"),
        (lambda x: None, "None"),
    ],
)
def test_what_cannot_be_traced_says_so(function, message):
    with pytest.raises(TypeError, match=message):
        reduc.jit(function)(MATRIX)


def test_bad_static_arguments():
    with pytest.raises(ValueError, match="'axes'"):
        reduc.jit(lambda x, axis: x, static="axes")
    with pytest.raises(TypeError, match="list, which is not hashable"):
        reduc.jit(lambda x, axis: x.sum(axis), static="axis")(MATRIX, [0])


def run_tool(name, *arguments):
    beside_package = Path(reduc.__file__).parents[2] / "bin"
    tool = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{beside_package}")
    assert tool, f"{name} is not in PATH or {beside_package}"
    process = subprocess.run([tool, *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize(
    "function",
    [
        lambda x, w: (reduc.ifelse(x > 0, x * w, 0.0).mean(0), x.max(0)),
        lambda x, w: (abs(x - x.mean(0)).sum(0) / w,),
        lambda x, w: (x.sum(1), (x * w).sum(1), reduc.nanvar(x, 1), x.argmin(1)),
        lambda x, w: reduc.reduce((agg.where(agg.max_n(x, 5)), agg.last(x * w)), 1),
        lambda x, w: (reduc.ifelse(w, x, -x), x > w),
    ],
)
def test_the_tools_take_the_ir(function, tmp_path):
    jitted, program = reduc.jit(function), tmp_path / "program.mlir"
    arguments = MATRIX, np.array([1, 0, 3, 2], np.uint8)
    program.write_text(jitted.ir(*arguments))
    assert "llvm.func" in run_tool("reduc-opt", program, "--reduc-cpu-pipeline")

    inputs = [tmp_path / "x.npy", tmp_path / "w.npy"]
    for path, array in zip(inputs, arguments, strict=True):
        np.save(path, array)
    results = {tmp_path / f"{i}.npy": x for i, x in enumerate(jitted(*arguments))}
    outputs = [word for path in results for word in ("-o", path)]
    for flags in ([], ["--reference"]):
        run_tool("reduc-run", program, *inputs, *outputs, *flags)
        for path, expected in results.items():
            assert_allclose(np.load(path), expected, rtol=1e-14, strict=True)


def test_explain_shows_the_plan_for_this_layout():
    columns = reduc.jit(lambda x: reduc.sum(x, axis=0))
    x = np.ones((2000, 1000), np.float32)
    plan = columns.explain(x)
    for fact in ("pass 1 over memory", "(2000, 1000)", "lanes", "thread", "scratch"):
        assert fact in plan
    assert plan.index("reduces dim 0") < plan.index("keeps dim 1")
    plan = columns.explain(x.T)
    assert plan.index("keeps dim 1") < plan.index("reduces dim 0")


def test_a_captured_array_is_frozen():
    weights = np.ones(3)
    average = reduc.jit(lambda x: (x * weights).sum() / reduc.sum(weights))
    assert average(np.ones(3)) == 1
    weights *= 2
    assert average(np.ones(3)) == 1


def test_ddof_is_a_run_time_value():
    x, variance = np.arange(9.0), reduc.jit(lambda x, d: reduc.var(x, ddof=d + 1))
    assert variance(x, 0) == pytest.approx(x.var(ddof=1))
    compiled = reduc.cache_info().compilations
    assert variance(x, 2) == pytest.approx(x.var(ddof=3))
    assert reduc.cache_info().compilations == compiled


@pytest.mark.parametrize("k", [2, np.float64(2), np.uint8(2)])
def test_a_mapreduce_may_capture_an_argument(k):
    x = np.array([1, 2, 3])
    assert reduc.jit(lambda k: reduc.mapreduce(lambda x: x * k, np.add, x))(k) == 12
    fold = reduc.jit(lambda k: reduc.mapreduce(None, lambda p, q: p * k + q, x))
    assert fold(k) == 11


def test_a_value_from_another_trace_is_refused():
    leaked = []
    reduc.jit(lambda x: leaked.append(x) or x)(np.ones(2))
    with pytest.raises(ValueError, match="another trace"):
        reduc.jit(lambda z: z - leaked[0])(np.ones(2))


def test_it_pickles_after_it_has_run():
    negate = reduc.jit(operator.neg)
    assert negate(3) == pickle.loads(pickle.dumps(negate))(3) == -3


def test_ptx_needs_no_gpu():
    ptx = reduc.jit(lambda x: reduc.sum(x * x, axis=1)).ptx(np.ones((9, 999), "f4"))
    assert ".target sm_" in ptx and ".entry" in ptx
