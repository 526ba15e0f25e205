"""`points`: its pixels, ranges and memory. The random calls are in test_bins.py."""

import numpy as np
import pytest
import reduc
from bin_oracle import binned, canvas, pixels
from numpy import inf, nan
from numpy.testing import assert_array_equal
from oracle import EXACT, assert_matches
from points_cases import CASES, check_case
from reduc import agg
from threads import using_threads


@pytest.mark.parametrize("threads, spacing", [(1, 1), (1, 9001), (2, 9001), (7, 9001)])
@pytest.mark.parametrize("name", CASES)
def test_datashader_s_answers(name, threads, spacing):
    with using_threads(threads):
        check_case(name, spacing)


# Pixels


def pixels_along(name, x, count, bounds=None, scale="linear"):
    """The pixel in which `reduc.points` puts each coordinate, or -1."""
    own = {name + "_range": bounds, name + "_scale": scale}
    rows, middle = np.arange(len(x)), np.zeros(len(x))
    each = agg.by(rows, size=len(x))
    if name == "x":
        hits = reduc.points(x, middle, each, width=count, height=1, **own)[0]
    else:
        hits = reduc.points(middle, x, each, width=1, height=count, **own)[:, 0]
    return np.where(hits.any(0), hits.argmax(0), -1)


@pytest.mark.parametrize("name", "xy")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_ulp_either_side_of_each_edge(dtype, name):
    rng = np.random.default_rng(0)
    for count in rng.integers(1, 200, 40):
        lo, extent = rng.normal() * 10.0 ** rng.integers(-3, 7), rng.uniform(0.1, 99)
        bounds = lo, lo + extent
        edges = np.linspace(*bounds, count + 1).astype(dtype)
        x = np.concatenate([np.nextafter(edges, -inf), edges, np.nextafter(edges, inf)])
        assert_array_equal(
            pixels_along(name, x, count, bounds), pixels(x, count, bounds)
        )


@pytest.mark.parametrize("count", [1, 7, 600, 1849])
def test_a_point_just_inside_the_range_stays_on_the_canvas(count):
    y, hi = np.array([9.921649019012754, 9.921649019012756]), 9.921649019012756
    for lo in (-10, 0, 0.003, 9.9):
        assert pixels_along("y", y, count, (lo, hi)).tolist() == [count - 1] * 2


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int64", "uint64", "float16"]
)
def test_coordinates_of_other_types(dtype):
    x = np.arange(-5, 105).astype(dtype)
    for bounds in [(0.5, 99), None]:
        assert_array_equal(pixels_along("x", x, 13, bounds), pixels(x, 13, bounds))


def test_what_misses_the_canvas_is_dropped_and_still_has_a_position():
    x = np.ma.masked_equal(
        [nan, inf, -inf, -1e300, 1e300, 0.25, -1e-300, -0.0, 1], 0.25
    )
    axes = {"width": 1, "height": 1, "x_range": (0, 1), "y_range": (0, 1)}
    for coordinates in [(x, 0.5), (0.5, x)]:
        kept = reduc.points(*coordinates, agg.where(agg.first_n(np.ones(9), 3)), **axes)
        assert kept.tolist() == [[[7, 8, -1]]]


def test_coordinates_broadcast_and_every_dim_is_reduced():
    x, y = np.linspace(0, 1, 50), np.linspace(0, 1, 40)[:, None]
    values = np.random.default_rng(1).normal(size=(50, 40)).T
    actual = reduc.points(x, y, agg.where(agg.max(values)), width=7, height=3)
    bins = canvas(x, y, width=7, height=3)
    assert_matches(actual, binned(bins, "max", values, pick=True))


@pytest.mark.parametrize("name", "xy")
@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_a_power_of_ten_starts_its_decade(dtype, name):
    powers = 10 ** np.arange(17, dtype=np.int64)
    x = np.concatenate([powers, powers * 9, [0, -1]]).astype(dtype)
    expected = [*range(16), 15, *range(16), -1, -1, -1]
    assert pixels_along(name, x, 16, (1, 1e16), "log").tolist() == expected


def test_a_log_axis_over_every_exponent():
    x = 10.0 ** np.random.default_rng(2).uniform(-320, 308, 1000)
    for bounds in [(1e-315, 1e300), None]:
        expected = pixels(x, 333, bounds, "log")
        assert_array_equal(pixels_along("x", x, 333, bounds, "log"), expected)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@np.errstate(all="ignore")
def test_log10_is_within_two_ulps(dtype):
    rng, log10 = np.random.default_rng(3), reduc.jit(np.log10)
    anything = np.frombuffer(rng.bytes(400_000), dtype)
    near_one = 1 + rng.normal(size=20_000) * 10.0 ** rng.uniform(-16, -1, 20_000)
    x = np.concatenate([abs(anything[np.isfinite(anything)]), near_one], dtype=dtype)
    x = x[x > 0]
    np.testing.assert_array_max_ulp(
        log10(x), np.log10(x.astype(EXACT)).astype(dtype), 2
    )
    special = np.array([0, -0.0, -1, -inf, inf, nan, 1], dtype)
    assert_array_equal(log10(special), np.log10(special), strict=True)


def test_log10_of_a_power_of_ten_is_exact():
    exponents = np.arange(-307.0, 309)
    powers = np.array([float(f"1e{exponent:.0f}") for exponent in exponents])
    assert_array_equal(reduc.jit(np.log10)(powers), exponents)


# Ranges


@pytest.mark.parametrize(
    "x, expected",
    [
        (np.array([3, nan, -inf, 5, inf, 4]), [0, -1, -1, 4, -1, 2]),
        (np.ma.masked_equal([3, 99, 5], 99), [0, -1, 4]),
        (np.array([7.0, 7, nan]), [2, 2, -1]),
        (np.array([nan, inf]), [-1, -1]),
        (np.ma.masked_equal([1.0], 1), [-1]),
        (np.array([-(2**63), 2**63 - 1]), [0, 4]),
        (np.float32([-3e38, 3e38]), [0, 4]),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", "xy")
def test_an_automatic_range_spans_the_finite_values(name, x, expected):
    assert pixels_along(name, x, 5).tolist() == expected


@pytest.mark.parametrize("constant", [1e16, 2.0**53, -1e30, 1e300])
def test_the_range_of_a_large_constant_is_wide_enough(constant):
    assert (pixels_along("x", np.full(3, constant), 5) >= 0).all()


def test_no_rows_give_an_empty_canvas():
    counts = reduc.points(np.empty(0), np.empty(0), width=3, height=2)
    assert_array_equal(counts, np.zeros((2, 3), np.int64), strict=True)


def test_each_automatic_range_is_of_its_own_column():
    x, y = np.array([0.0, 1, 4]), np.array([0, 1, nan])
    assert reduc.points(x, y, width=4, height=1).tolist() == [[1, 1, 0, 0]]


BAD_RANGES = [
    ((1, 1), "linear"),
    ((2, 1), "linear"),
    ((nan, 1), "linear"),
    ((0, inf), "linear"),
    ((-inf, 0), "linear"),
    ((0, 5e-324), "linear"),
    ((0, 1), "log"),
    ((-2, -1), "log"),
    ((1e300, np.nextafter(1e300, inf)), "log"),
]


@pytest.mark.parametrize("bounds, scale", BAD_RANGES, ids=str)
@pytest.mark.parametrize("rows", [0, 3])
def test_a_bad_range_is_refused_whether_or_not_it_is_traced(rows, bounds, scale):
    def draw(x, lo, hi):
        return reduc.points(x, x, width=4, height=4, y_range=(lo, hi), y_scale=scale)

    for function in (draw, reduc.jit(draw)):
        with pytest.raises(ValueError, match="range|log"):
            function(np.ones(rows), *map(float, bounds))


@pytest.mark.parametrize("x", [[0.0, 10], [-1.0, 10], [1.0], [nan]], ids=str)
def test_an_automatic_range_that_reaches_zero_is_refused_on_a_log_axis(x):
    with pytest.raises(ValueError, match="range|log"):
        pixels_along("x", np.array(x), 4, scale="log")


@pytest.mark.parametrize(
    "keywords, error",
    [
        ({"width": 0}, ValueError),
        ({"height": -1}, ValueError),
        ({"width": -2, "height": -2}, ValueError),
        ({"width": 2.5}, TypeError),
        ({"x_scale": "cubic"}, ValueError),
        ({"x_range": (0, 1, 2)}, ValueError),
        ({"x_range": (np.zeros(3), 9)}, (TypeError, ValueError)),
        ({"width": 10**6, "height": 10**6}, MemoryError),
        ({"width": 2**32, "height": 2**32}, MemoryError),
        (
            {"width": 40_000, "height": 40_000, "reducers": agg.max_n(1, 1024)},
            MemoryError,
        ),
        ({"reducers": agg.sum(np.ones(4))}, ValueError),
    ],
    ids=str,
)
def test_what_is_refused(keywords, error):
    with pytest.raises(error):
        reduc.points(np.arange(3), np.arange(3), **{"width": 2, "height": 2} | keywords)


def test_a_range_may_come_from_a_reduction():
    @reduc.jit
    def middle(x, y):
        near = x.mean() - x.std(), x.mean() + x.std()
        return reduc.points(x, y * y, width=9, height=4, x_range=near)

    x, y = np.random.default_rng(4).normal(size=(2, 1000))
    near = x.mean() - x.std(), x.mean() + x.std()
    bins = canvas(x, y * y, width=9, height=4, x_range=near)
    assert_matches(middle(x, y), binned(bins, "count"))


@pytest.mark.parametrize("is_traced", [False, True])
def test_a_hundred_zooms_and_resizes_compile_once(is_traced):
    def draw(x, y, width, height, lo, hi):
        axes = {
            "width": width,
            "height": height,
            "x_range": (lo, hi),
            "y_range": (lo, 3),
        }
        return axes if x is None else reduc.points(x, y, agg.mean(x), **axes)

    rng = np.random.default_rng(5)
    x, y = rng.normal(size=(2, 3000)).astype(np.float32)
    function = reduc.jit(draw) if is_traced else draw
    function(x, y, 90, 60, -1.5, 1.5)
    before = reduc.cache_info().compilations
    for _ in range(100):
        width, height = (int(2 ** rng.uniform(0, 9)) for _ in range(2))
        view = width, height, -rng.random(), rng.random()
        bins = canvas(x, y, **draw(None, None, *view))
        assert_matches(function(x, y, *view), binned(bins, "mean", x))
    assert reduc.cache_info().compilations == before


# Memory

#: Prints by how many bytes a canvas raises the peak, for each number of rows in turn.
MEASURE = """
    import re, numpy as np, reduc
    from reduc import agg

    def peak():
        status = open("/proc/self/status").read()
        return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])

    def draw(rows, side):
        x, y, v = columns[:, :rows]
        whole = {{"x_range": (0, 2**16), "y_range": (0, 2**16)}}
        reduc.points(x, y, {reducer}, width=side, height=side, **whole)

    columns = np.random.default_rng(0).integers(2**16, size=(3, 2**23), dtype="u2")
    draw(2**20, 20)  # The compiler and the threads need memory too.
    before = peak()
    for rows in (2**21, 2**23):
        draw(rows, {side})
        print(peak() - before)
"""


@pytest.mark.parametrize(
    "reducer, state_bytes",
    [("agg.count()", 8), ("agg.mean(v)", 16), ("agg.where(agg.last_n(v, 3), x)", 32)],
)
def test_memory_grows_with_neither_rows_nor_threads(fresh_python, reducer, state_bytes):
    side = 2048
    printed = fresh_python(
        MEASURE.format(reducer=reducer, side=side), REDUC_NUM_THREADS="16"
    )
    fewer, more = (int(line) / (side**2 * state_bytes) for line in printed.split())
    assert fewer > 0.3, "the measure does not see a canvas of that size"
    assert more < 3
    assert more - fewer < 0.25
