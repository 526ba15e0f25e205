"""reduc.datashader against recorded answers, and against datashader itself.

Numba takes seconds over each new reduction, so the comparisons share a few summaries.
"""

import doctest
import json
import os
import runpy
import tracemalloc
from pathlib import Path

import datashader as ds
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reduc
import xarray as xr
from datashader.reductions import category_codes, category_values
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from reduc.datashader import Canvas
from threads import using_threads

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "Inputs/points.json").read_text())


@pytest.fixture
def handed_over(monkeypatch):
    """The reductions that reach datashader's pipeline, which is not run."""
    reductions = []
    monkeypatch.setattr(
        ds.core, "bypixel", lambda source, canvas, glyph, agg: reductions.append(agg)
    )
    return reductions


def in_one_pixel(reduction, **columns):
    frame = pd.DataFrame(columns).assign(x=0.5, y=0.5)
    result = Canvas(1, 1, (0, 1), (0, 1)).points(frame, "x", "y", reduction)
    return result.isel(x=0, y=0)


def layout_of(result):
    """What `assert_identical` overlooks: types, and the order of variables."""
    variables = result.variables if isinstance(result, xr.Dataset) else result.coords
    dtypes = [(name, variable.dtype) for name, variable in variables.items()]
    return dtypes, getattr(result, "dtype", None), repr(result.attrs)


def assert_as_datashader(frame, reduction, *canvas, rounded=(), **keywords):
    """Only the variables of a summary that `rounded` names may differ by rounding."""
    ours = Canvas(*canvas, **keywords).points(frame, "x", "y", reduction)
    theirs = ds.Canvas(*canvas, **keywords).points(frame, "x", "y", reduction)
    for name in rounded:
        assert_allclose(ours[name], theirs[name], rtol=1e-11, atol=1e-12)
        theirs[name].values[...] = ours[name].values
    xr.testing.assert_identical(ours, theirs)
    assert layout_of(ours) == layout_of(theirs)
    return ours, theirs


def recorded_table(spacing):
    """Its rows lie `spacing` apart, among rows that are off the canvas."""
    table = RECORDED["table"]
    frame = pd.DataFrame(
        {name: np.array(table[name], float) for name in ("x", "y", "value", "other")}
        | {"cat": pd.Categorical(table["cat"], RECORDED["categories"])}
    )
    frame = frame.loc[frame.index.repeat(spacing)]
    frame["x"] = np.where(np.arange(len(frame)) % spacing, -1.0, frame["x"])
    return frame


def recorded_reduction(op, column, n=None, where=None, by=None):
    reduction = getattr(ds, op)(column, *([n] if n else []))
    if where:
        reduction = ds.where(reduction, None if where == "row" else where)
    return ds.by(by, reduction) if by else reduction


@pytest.fixture(scope="module", params=[(1, 1), (1, 20_000), (5, 20_000)], ids=str)
def spaced_table(request):
    threads, spacing = request.param
    return recorded_table(spacing), spacing, threads


@pytest.mark.parametrize("case", RECORDED["cases"], ids=lambda case: case["name"])
def test_recorded_cases(case, spaced_table, handed_over):
    frame, spacing, threads = spaced_table
    spec, size = case["spec"], RECORDED["canvas"]
    ranges = {name: tuple(size[name]) for name in ("x_range", "y_range")}
    canvas = Canvas(size["width"], size["height"], **ranges)
    with using_threads(threads):
        result = canvas.points(frame, "x", "y", recorded_reduction(**spec))

    values = np.array(case["expected"], case["dtype"])
    if spec.get("where") == "row":
        values[values > 0] *= spacing
    if spec["op"] in ("mean", "var", "std"):
        assert_allclose(result, values, rtol=1e-13)
        values = result.values
    labels = {
        "x": size["x_centres"],
        "y": size["y_centres"],
        "cat": RECORDED["categories"],
        "n": range(spec.get("n", 0)),
    }
    coords = [(dim, list(labels[dim])) for dim in case["dims"]]
    xr.testing.assert_identical(result, xr.DataArray(values, coords, attrs=ranges))
    assert result.dtype == case["dtype"]
    assert result.values.flags.c_contiguous and result.values.flags.writeable
    assert not handed_over


def mixed_frame(rows=3000):
    random = np.random.default_rng(0)
    value = random.normal(size=rows).astype("f4")
    value[random.random(rows) < 0.2] = nan
    columns = {
        "x": random.lognormal(size=rows),
        "y": random.integers(1, 1000, rows),
        "value": value,
        "small": random.integers(-9, 9, rows, "i1"),
        "byte": random.integers(0, 256, rows, "u1"),
        "kind": pd.Categorical.from_codes(random.integers(0, 3, rows), list("cabd")),
        "year": pd.Categorical(random.choice([1999, 2024], rows)),
        "unused": "text",
    }
    return pd.DataFrame(columns, index=random.permutation(rows))


MIXED = ds.summary(
    rows=ds.count(),
    seen=ds.any("value"),
    total=ds.sum("small"),
    spread=ds.std("value"),
    lowest=ds.min("byte"),
    latest=ds.last_n("value", 2),
    top_row=ds.where(ds.max("small")),
    payload=ds.where(ds.min_n("value", 2), "byte"),
    kinds=ds.count_cat("kind"),
    years=ds.by("year", ds.first("small")),
    cycle=ds.by(ds.category_modulo("small", 4, offset=1), ds.any()),
    bands=ds.by(ds.category_binning("value", -1, 1.3, 5), ds.mean("byte")),
)


@pytest.mark.parametrize(
    "ranges",
    [{}, {"x_range": (0.0, 3.0)}, {"y_range": [7.5, 600.0]}, {"x_range": (-2.0, -1.0)}],
    ids=str,
)
def test_a_summary_is_identical(ranges):
    assert_as_datashader(mixed_frame(), MIXED, 23, 17, rounded=["spread"], **ranges)


@pytest.mark.parametrize("rows", [0, 1])
def test_automatic_ranges_of_too_few_rows(rows):
    assert_as_datashader(mixed_frame()[:rows], MIXED, 3, 2)


def test_log_axes_are_identical_and_shade_alike():
    frame, axes = mixed_frame(), {"x_axis_type": "log", "y_axis_type": "log"}
    for ranges in ({}, {"x_range": (0.3, 7), "y_range": (0.9, 1234.5)}):
        ours, theirs = assert_as_datashader(frame, None, 61, 43, **ranges, **axes)
        xr.testing.assert_identical(ds.tf.shade(ours), ds.tf.shade(theirs))


AWKWARD_RANGES = [
    (0, 1),
    (-0.1, 0.7),
    (1 / 3, 1000 / 7),
    (-20037508.342789244, 20037508.342789244),
    (1e6 + 0.1, 1e6 + 37.3),
    (-3e-30, 7e-31),
    (-1e30, 3e37),
    (-9.921649019012756, 9.921649019012756),
    (np.float32(0.1), np.float32(3.3)),
]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("ends", AWKWARD_RANGES, ids=str)
def test_points_beside_every_pixel_edge(ends, dtype):
    for pixels in (1, 7, 600, 1013):
        edges = np.linspace(*map(float, ends), pixels + 1).astype(dtype)
        beside = [np.nextafter(edges, -inf), edges, np.nextafter(edges, inf)]
        middle = np.full_like(edges, np.mean(ends))
        # One side at a time, so that no point can make up for another.
        for along in beside:
            across = pd.DataFrame({"x": along, "y": middle})
            assert_as_datashader(across, ds.count(), pixels, 1, ends, ends)
            upward = pd.DataFrame({"x": middle, "y": along})
            assert_as_datashader(upward, ds.count(), 1, pixels, ends, ends)


@pytest.mark.skipif("REDUC_SAMPLE_DATA" not in os.environ, reason="needs real data")
@pytest.mark.parametrize(
    "name, value, other, kind",
    [("zipcodes", "zip", "latitude", "state"), ("quakes", "gap", "time", "net")],
)
def test_real_data_pixel_for_pixel(name, value, other, kind):
    folder = Path(os.environ["REDUC_SAMPLE_DATA"])
    files = {"x": "longitude", "y": "latitude", "value": value, "other": other}
    frame = pd.DataFrame(
        {key: np.load(folder / f"{name}_{file}.npy") for key, file in files.items()}
    )
    frame["kind"] = pd.Categorical.from_codes(
        np.load(folder / f"{name}_{kind}.npy"),
        (folder / f"{name}_{kind}_labels.txt").read_text().split(),
    )
    summary = ds.summary(
        rows=ds.count(),
        mean=ds.mean("value"),
        earliest=ds.first_n("value", 3),
        latest=ds.where(ds.last("value")),
        top=ds.where(ds.max("value"), "other"),
        kinds=ds.by("kind"),
    )
    assert_as_datashader(frame, summary, 450, 300)
    assert_as_datashader(frame, summary, 500, 250, (-125, -66), (24, 50))


def test_zooms_and_resizes_compile_one_kernel():
    random = np.random.default_rng(1)
    # No other test has these types.
    frame = pd.DataFrame(random.integers(0, 1000, (5000, 3), "u2"), columns=[*"xyv"])
    before = reduc.cache_info().compilations
    for zoom in range(100):
        width, height = random.integers(1, 900, 2)
        x_range, y_range = (zoom, 1000 - zoom), (zoom * 1.5, np.float32(900))
        canvas = Canvas(width, int(height), x_range, y_range)
        total = canvas.points(frame, "x", "y", ds.sum("v")).sum()
        assert (
            total
            == frame.v[frame.x.between(*x_range) & frame.y.between(*y_range)].sum()
        )
    assert reduc.cache_info().compilations == before + 1


def test_no_array_is_as_long_as_a_column():
    frame = mixed_frame(rows=1_000_000)
    Canvas(4, 3).points(frame, "x", "y", MIXED)
    tracemalloc.start()
    try:
        Canvas(4, 3).points(frame, "x", "y", MIXED)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(frame) / 2


def test_numba_compiles_nothing(fresh_python):
    source = """
        import reduc, pandas as pd, datashader as ds
        from numba.core import event

        frame = pd.DataFrame({"x": [1.0, 2.0], "y": [3, 4], "k": pd.Categorical([5, 6])})
        canvas = reduc.datashader.Canvas(x_axis_type="log")
        with event.install_recorder("numba:compile") as recorder:
            canvas.points(frame, "x", "y", ds.by("k", ds.where(ds.max_n("y", 2))))
        print(len(recorder.buffer))
    """
    assert fresh_python(source) == "0"


def test_reductions_that_datashader_calls_equal_are_told_apart():
    columns = {"a": [1, 9, 5], "b": [7, 8, 9]}
    for selector, picked in [(ds.min, 7), (ds.max, 8), (ds.last, 9)]:
        assert in_one_pixel(ds.where(selector("a"), "b"), **columns) == picked


class TestCategorizers:
    @pytest.mark.parametrize("under", [False, True])
    @pytest.mark.parametrize("over", [False, True])
    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_binning(self, under, over, dtype):
        edges = np.linspace(0.1, 2.2, 8).astype(dtype)
        beside = np.nextafter(edges, -inf), edges, np.nextafter(edges, inf)
        values = np.concatenate([*beside, [-5, -0.1, 9, nan]], dtype=dtype)
        self.check(ds.category_binning("v", 0.1, 2.2, 7, under, over), values)

    @pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i8", "u8"])
    def test_integers(self, dtype):
        values = np.arange(-20, 20).astype(dtype)
        self.check(ds.category_modulo("v", 7, offset=3), values)
        self.check(ds.category_modulo("v", np.int64(3)), values)
        self.check(ds.category_binning("v", 0.5, 12, 3), values)

    @staticmethod
    def check(categorizer, values):
        codes = categorizer.apply(pd.DataFrame({"v": values}), cuda=False)
        rows = in_one_pixel(ds.by(categorizer, ds.where(ds.first_n("x", 40))), v=values)
        for code in categorizer.categories(None):
            found = rows.sel(v=code).values
            assert_array_equal(found[found >= 0], np.flatnonzero(codes == code))

    def test_infinities_are_binned_under_and_over(self):
        binning = ds.category_binning("v", 0, 3, 3)
        counts = in_one_pixel(ds.by(binning), v=[-inf, inf, 1e300, nan])
        assert_array_equal(counts, [1, 0, 2, 1])

    def test_category_values_stands_for_its_categorizer(self):
        categorizer = category_values(category_codes("kind"), "v")
        kind = pd.Categorical(["b", "a", "b"])
        sums = in_one_pixel(ds.by(categorizer, ds.sum("v")), kind=kind, v=[1, 2, 4])
        assert sums.to_series().to_dict() == {"a": 2, "b": 5}


class TestFaultsOfDatashader:
    a, b = [nan, 1, 2, 3], [10, 20, 30, nan]

    def test_large_integers_do_not_tie(self):
        assert in_one_pixel(ds.where(ds.max("v")), v=[2**53, 2**53 + 1]) == 1

    def test_infinities_that_cancel_stay_nan(self):
        assert np.isnan(in_one_pixel(ds.sum("v"), v=[inf, -inf, 5]))

    def test_a_missing_category_drops_its_row(self):
        kind = pd.Categorical.from_codes([0, -1, -1], ["a", "b"])
        assert_array_equal(in_one_pixel(ds.count_cat("kind"), kind=kind), [1, 0])

    def test_where_follows_its_own_selector_in_a_summary(self):
        summary = ds.summary(p=ds.max("a"), q=ds.min("b"), r=ds.where(ds.max("a")))
        assert_array_equal(
            in_one_pixel(summary, a=self.a, b=self.b).to_array(), [3, 10, 3]
        )

    def test_each_first_skips_its_own_nan(self):
        summary = ds.summary(p=ds.first("a"), q=ds.first("b"))
        assert_array_equal(
            in_one_pixel(summary, a=self.a, b=self.b).to_array(), [1, 10]
        )

    def test_a_point_just_inside_the_range_is_in_the_last_row(self):
        frame = pd.DataFrame({"x": [0.5], "y": [9.921649019012754]})
        for height in range(1, 200):
            canvas = Canvas(1, height, (0, 1), (-3.3, 9.921649019012756))
            assert canvas.points(frame, "x", "y")[-1, 0] == 1

    def test_automatic_ranges_leave_infinities_out(self):
        frame = pd.DataFrame({"x": [2, inf, 5], "y": [-inf, 7, 7]})
        counts = Canvas(2, 1).points(frame, "x", "y")
        assert counts.attrs == {"x_range": (2, 5), "y_range": (6, 8)}
        assert_array_equal(counts, [[0, 1]])


@pytest.mark.parametrize(
    "dtype", ["Int32", "Float64", pd.ArrowDtype(pa.int16())], ids=str
)
def test_missing_values_count_as_nan(dtype):
    floats = pd.DataFrame(
        {
            "x": [0, 0, nan, 1, 1, 3],
            "y": [0, 0, 0, 1, 1, nan],
            "a": [nan, 4, 5, nan, nan, 6],
            "b": [1, nan, 2, 3, 4, 5],
        }
    )
    summary = ds.summary(
        count=ds.count("a"),
        any=ds.any("a"),
        sum=ds.sum("a"),
        var=ds.var("b"),
        first=ds.first_n("a", 2),
        lookup=ds.where(ds.max("a"), "b"),
        bins=ds.by(ds.category_binning("b", 0, 4, 2)),
    )
    expected = Canvas(3, 2).points(floats, "x", "y", summary)
    result = Canvas(3, 2).points(floats.astype(dtype), "x", "y", summary)
    xr.testing.assert_identical(result, expected)
    assert result.dtypes == expected.dtypes


class Doubled(ds.sum):
    pass


class Reversed(category_codes):
    pass


@pytest.mark.parametrize(
    "reduction",
    [
        Doubled("value"),
        ds.summary(a=ds.count(), b=ds.by("kind", Doubled("value"))),
        ds.by(Reversed("kind")),
        ds.max_n("value", 1025),
    ],
    ids=repr,
)
def test_other_reductions_are_left_to_datashader(reduction, handed_over):
    Canvas().points(mixed_frame(), "x", "y", reduction)
    assert len(handed_over) == 1 and handed_over[0] is reduction


def test_other_axes_and_sources_are_left_to_datashader(handed_over):
    canvas = Canvas()
    canvas.points(mixed_frame()[["x", "y"]].to_xarray(), "x", "y")
    canvas.x_axis = type("Custom", (ds.core.LinearAxis,), {})()
    canvas.points(mixed_frame(), "x", "y")
    assert len(handed_over) == 2
    assert Canvas.line is ds.Canvas.line and Canvas.area is ds.Canvas.area


@pytest.mark.parametrize(
    "canvas, call",
    [
        ({}, {"y": None}),
        ({}, {"y": "absent"}),
        ({}, {"y": "kind"}),
        ({}, {"geometry": "x"}),
        ({}, {"x": None, "y": None, "geometry": "x"}),
        ({}, {"source": {"x": [1], "y": [1]}}),
        ({}, {"agg": ds.sum("kind")}),
        ({}, {"agg": ds.by("value")}),
        ({}, {"agg": ds.by(ds.category_modulo("value", 2))}),
        ({}, {"agg": ds.where(ds.max("value"), "value")}),
        ({}, {"agg": ds.summary(a=ds.min_n("x", 2), b=ds.max_n("x", 3))}),
        ({"plot_width": 0}, {}),
        ({"x_axis_type": "log", "x_range": (0, 1)}, {}),
        ({"x_axis_type": "log"}, {"x": "small"}),
    ],
    ids=str,
)
def test_mistakes_get_the_errors_of_datashader(canvas, call):
    call = {"source": mixed_frame(), "x": "x", "y": "y"} | call
    errors = []
    for kind in (Canvas, ds.Canvas):
        with pytest.raises((KeyError, ValueError)) as caught:
            kind(**canvas).points(**call)
        errors.append(repr(caught.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize("name, other", ["xy", "yx"])
@pytest.mark.parametrize("ends", [(1, 1), (2, 1), (0, inf), (nan, 1)], ids=str)
def test_a_bad_range_is_named_even_if_no_row_is_in_view(ends, name, other, rows):
    frame = pd.DataFrame({"x": np.ones(rows), "y": np.ones(rows)})
    canvas = Canvas(**{f"{name}_range": ends, f"{other}_range": (5, 6)})
    with pytest.raises(ValueError, match=rf"the {name} range is \({ends[0]}, "):
        canvas.points(frame, "x", "y", ds.max("x"))


def test_install_reaches_every_canvas_until_it_is_undone(handed_over):
    frame, earlier = mixed_frame(), ds.Canvas(4, 3)
    try:
        reduc.datashader.install()
        reduc.datashader.install()
        for canvas in (earlier, ds.Canvas(), Canvas()):
            assert canvas.points(frame, "x", "y").sum() == len(frame)
        assert not handed_over
        earlier.points(frame, "x", "y", Doubled("value"))
        assert len(handed_over) == 1
    finally:
        reduc.datashader.uninstall()
    earlier.points(frame, "x", "y")
    assert len(handed_over) == 2
    assert Canvas().points(frame, "x", "y").sum() == len(frame)


def test_the_example_checks_itself():
    runpy.run_path(HERE.parents[1] / "docs/examples/attractor.py")["draw"]()


def test_the_docstring_prints_what_it_shows():
    assert not doctest.testmod(reduc.datashader, extraglobs={"reduc": reduc}).failed
