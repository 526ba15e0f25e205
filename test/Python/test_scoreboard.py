"""The scoreboard reads its cases, catches wrong results, and runs end to end."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import reduc

sys.path.append(str(Path(__file__).parents[2] / "tools" / "reduc-bench"))

from scoreboard.__main__ import main
from scoreboard.arrays import Array
from scoreboard.bins import cases as binned
from scoreboard.checking import find_mismatch
from scoreboard.dask.suites import SUITES as DASK_SUITES
from scoreboard.dask.targets import judge as judge_dask
from scoreboard.dims.cases import NAN_FORMS, OPERANDS, PLAIN, parse_case
from scoreboard.dims.inputs import bytes_read, make_buffers, with_forward_steps
from scoreboard.dims.reference import expect
from scoreboard.gpu.suites import SUITES as GPU_SUITES
from scoreboard.gpu.targets import judge
from scoreboard.measure import CPU, pose
from scoreboard.results import Footprint, Results, Row, Timing
from scoreboard.suites import MEMORY_CASES, SUITES
from scoreboard.traversals import TRAVERSALS, draw_cases, traversal_of

QUICK = ["--peers=numpy", "--rounds=1"]
BINS = TRAVERSALS["bins"]


@pytest.mark.parametrize(
    ("text", "shape", "dims"),
    [
        ("sum f32 100 all", (100,), (0,)),
        ("max u8 4x5x6.T dim (2, 0)", (6, 5, 4), (0, 2)),
        ("var f64 9x8[::2,::-3] dim -1", (5, 3), (1,)),
        ("masked sum f32 2x3x4.transpose(2,0,1) dim 0", (4, 2, 3), (0,)),
        ("max(abs(x-y)) dim 0 f32 7x3", (7, 3), (0,)),
        ("ifelse row condition f64 7x3", (7, 3), ()),
        ("ifelse row condition f64 7x3 sorted", (7, 3), ()),
        ("max_n(3) dim 1 f32 7x3", (7, 3), (1,)),
        ("min_n(21) i8 7x3 all constant", (7, 3), (0, 1)),
        ("sum f32 1x6[::1,::2].T.broadcast_to(3,9) dim 1 nans", (3, 9), (1,)),
    ],
)
def test_parses_case(text: str, shape: tuple[int, ...], dims: tuple[int, ...]) -> None:
    case = parse_case(text)
    assert (case.shape, case.dims) == (shape, dims)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum", "expected a case such as"),
        ("median f32 4 all", "'median' is not one of"),
        ("sum f8 4 all", "'f8' is not one of"),
        ("logsumexp i32 4 all", "takes floats"),
        ("max_n(3) f32 4x2 dim 1", "at least 3 elements"),
        ("min_n f32 4 all", "takes a positive n"),
        ("min_n(0) f32 4 all", "takes a positive n"),
        ("min_n(2) bool 4 all", "takes floats or integers"),
        ("sum i32 4 all nans", "nans takes floats"),
        ("sum f32 4 all shuffled", "'shuffled' is not one of sorted"),
        ("sum f32 2x4.broadcast_to(6,4) all", "cannot broadcast"),
        ("sum f32 4.broadcast_to(6,4) all", "expected 1 extents"),
        ("sum f32 4x4", "takes one 'all' or 'dim"),
        ("sum f32 4x4 dim 2", "out of bounds"),
        ("sum f32 4x4 dim (1, -1)", "repeated"),
        ("sum f32 4x4[::2] all", "expected 2 steps"),
        ("sum f32 4x4.transpose(1,1) all", "not a permutation"),
        ("points count", "expected a case such as"),
        ("points median uniform", "'median' is not one of"),
        ("points where(sum) uniform", "'sum' is not one of first"),
        ("points where(max uniform", "expected reducers such as"),
        ("points count cyclic", "'cyclic' is not one of"),
        ("groupby sum i32 9 rows 2 groups", "'i32' is not one of"),
        ("groupby sum f32 9 rows 129 i8 groups", "cannot number 129 groups"),
        ("groupby count f32 9x2 rows 2 groups", "rows of one dim"),
    ],
)
def test_refuses_case(text: str, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        traversal_of(text).parse_case(text)


def test_suites_parse() -> None:
    for suites in (SUITES, GPU_SUITES, DASK_SUITES, {"memory": MEMORY_CASES}):
        texts = chain(*suites.values())
        assert all(traversal_of(text).parse_case(text) for text in texts)


def test_draws_follow_the_seed_and_cover_ranks_and_layouts() -> None:
    texts = draw_cases("dims", 200, seed=1)
    assert texts == draw_cases("dims", 200, seed=1) != draw_cases("dims", 200, seed=2)
    assert {parse_case(text).rank for text in texts} == {1, 2, 3, 4, 5}
    for layout in (".T", ".transpose", "::2", "::-1"):
        assert any(layout in text for text in texts)


def test_draws_cover_operations_data_and_extents() -> None:
    cases = [parse_case(text) for text in draw_cases("dims", 2000, seed=1)]
    assert {case.operation for case in cases} == set(OPERANDS)
    assert {case.n for case in cases} == {0, 2, 10, 100}
    assert {case.data for case in cases} == {"random", "sorted", "constant", "nans"}
    assert {case.buffer_shape[-1] for case in cases} >= set(range(2, 34))
    assert {sum(n > 1 for n in case.repeats) for case in cases} >= {0, 1, 2}
    plain = statistics.mean(case.operation in PLAIN + NAN_FORMS for case in cases)
    assert plain == pytest.approx(0.65, abs=0.03)


def test_gpu_draws_are_large_and_dense_reducers() -> None:
    for case in map(parse_case, draw_cases("dims", 200, seed=1, for_gpu=True)):
        assert case.operation in PLAIN + NAN_FORMS
        assert case.data == "random" and not case.is_broadcast
        assert math.prod(case.buffer_shape) > 10**7


@pytest.mark.parametrize(
    ("size", "least", "most"),
    [("tiny", 8, 8 << 10), ("cached", 4 << 10, 4 << 20), ("large", 8 << 20, 256 << 20)],
)
def test_draws_keep_to_a_size(size: str, least: int, most: int) -> None:
    for case in map(parse_case, draw_cases("dims", 200, seed=1, size=size)):
        elements = math.prod(case.buffer_shape) * math.prod(case.repeats)
        assert least <= elements * case.dtype.itemsize <= most


def test_size_reaches_the_draw(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    path = tmp_path / "results.json"
    assert main([*QUICK, "--random=4", "--size=tiny", f"--json={path}"]) == 0
    drawn = {row.case for row in Results.load(path).suites["random"]}
    assert drawn == set(draw_cases("dims", 4, seed=0, size="tiny"))
    with pytest.raises(SystemExit):
        main(["--size=tiny"])
    assert "--size needs --random" in capsys.readouterr().err


def test_data_is_as_named() -> None:
    def values(operation: str, data: str) -> Array:
        return make_buffers(
            parse_case(f"{operation} f32 9x999.T dim 0 {data}".strip())
        )["x"]

    assert np.array_equal(
        values("sum", "sorted").flat, np.sort(values("sum", ""), None)
    )
    assert np.unique(values("sum", "constant")).size == 1
    for operation in ("sum", "nansum"):
        share = np.isnan(values(operation, "nans")).mean()
        assert share == pytest.approx(0.9, abs=0.02)


def test_broadcast_view_repeats_bytes_that_count_once() -> None:
    case = parse_case("sum f32 1x32.broadcast_to(100,32) dim 0")
    buffers = make_buffers(case)
    assert case.view(buffers["x"]).strides == (0, 4)
    assert bytes_read(case, buffers) == 128


def test_reference_of_n_forms_skips_nan() -> None:
    buffers = {"x": np.array([[2, np.nan, 7, 5], [np.nan, np.nan, 1, np.nan]])}
    for name, best in (("max_n", [7, 5]), ("min_n", [2, 5])):
        [want] = expect(parse_case(f"{name}(2) f64 2x4 dim 1"), buffers)
        np.testing.assert_array_equal(want.values, [best, [1, np.nan]])


def test_reference_sums_a_long_run_of_equal_terms() -> None:
    case = parse_case("mean f64 1x2.broadcast_to(1000000,2) dim 0")
    buffers = make_buffers(case)
    [want] = expect(case, buffers)
    np.testing.assert_allclose(want.values, buffers["x"][0], rtol=1e-15)


def test_check_expects_infinity_where_a_result_overflows() -> None:
    expected = expect(parse_case("sum f16 2 all"), {"x": np.full(2, 60000, "f2")})
    assert find_mismatch([np.float16(np.inf)], expected) is None
    assert find_mismatch([np.float16(65504)], expected)
    assert find_mismatch([np.float16(-np.inf)], expected)


@pytest.mark.parametrize("peer", ["numpy", "torch", "jax"])
def test_contenders_over_dims_match_the_reference(peer: str) -> None:
    pytest.importorskip(peer)
    for text in [
        "max_n(10) f32 30x7 dim 0 sorted",
        "max_n(2) u8 30x7.T all",
        "min_n(100) i8 5x6x7.transpose(2,0,1) all",
        "max_n(2) f64 30x7[::-1,::2] dim 1 nans",
        "min_n(10) f32 30x7 dim 0 nans",
        "mapreduce(abs,maximum) f32 5x6x7 dim (0, 2)",
        "nanmax f64 1x30[::1,::-2].T.broadcast_to(15,9) dim 0 nans",
        "masked sum f32 30x1.broadcast_to(30,7) dim 0 constant",
        "ifelse row condition i32 5x1x7.broadcast_to(5,6,7)",
    ]:
        problem = pose(text)
        for library in ("reduc", peer):
            contenders = CPU.load(library, problem)
            assert contenders, text
            for contender in contenders:
                mismatch = find_mismatch(contender.outputs(), problem.expected)
                assert mismatch is None, (text, contender.spelling)


def test_forward_steps_keep_the_values() -> None:
    case = parse_case("sum f32 8x7[::-3,::2].T all")
    buffers = make_buffers(case)
    forward, flipped = with_forward_steps(case, buffers)
    assert forward.steps == (3, 2)
    assert np.array_equal(forward.view(flipped["x"]), case.view(buffers["x"]))


@pytest.mark.parametrize("reducer", ["sum", "prod", "nanmean", "var", "std", "argmax"])
@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_check_catches_one_dropped_element(reducer: str, dtype: str) -> None:
    case = parse_case(f"{reducer} {dtype} 50x9 dim 0")
    buffers = make_buffers(case)
    expected, function = expect(case, buffers), getattr(np, reducer)
    assert find_mismatch([function(buffers["x"], 0)], expected) is None
    assert find_mismatch([function(buffers["x"][1:], 0)], expected)


def test_check_catches_nan_and_a_wrong_shape() -> None:
    case = parse_case("sum f32 50x9 dim 0")
    buffers = make_buffers(case)
    expected, sums = expect(case, buffers), buffers["x"].sum(0)
    assert "is nan" in str(find_mismatch([sums * np.nan], expected))
    assert "shape" in str(find_mismatch([sums[None]], expected))


def test_runs_saves_and_redraws(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    texts = [
        "nanvar f32 30x7[::-1,::2] dim 0",
        "masked mean f64 30x7.T dim 1",
        "min,max,mean,var dim 0 f32 30x7",
        "ifelse column condition f64 30x7",
    ]
    path = tmp_path / "results.json"
    assert main([*QUICK, f"--json={path}", *(f"--case={text}" for text in texts)]) == 0
    table = capsys.readouterr().out
    assert "geometric mean" in table
    rows = json.loads(path.read_text())["suites"]["cases"]
    assert [row["case"] for row in rows if row["peers"]["numpy"]["accurate"]] == texts

    assert main([f"--redraw={path}"]) == 0
    assert capsys.readouterr().out == table


def test_wrong_result_fails_the_run(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    def sum_without_last(x: Array, axis: int) -> Array:
        return np.asarray(x[:-1].sum(axis))

    monkeypatch.setattr(reduc, "sum", sum_without_last)
    assert main([*QUICK, "--case=sum f32 30x7 dim 0"]) == 1
    assert "FAILED: AssertionError: element 0 is" in capsys.readouterr().out


def test_inaccurate_peer_is_marked_but_timed(
    capsys: pytest.CaptureFixture[str],
) -> None:
    # NumPy adds float16 rows in float16.
    assert main([*QUICK, "--case=sum f16 5000x2 dim 0"]) == 0
    assert " (!) |" in capsys.readouterr().out


def test_peer_that_fails_while_timed_is_left_out(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    answers = [np.nanmax]  # Enough for the check alone.
    monkeypatch.setattr(np, "nanmax", lambda x, axis: answers.pop()(x, axis))
    assert main([*QUICK, "--case=nanmax f32 30x7 dim 0"]) == 0
    report = capsys.readouterr().out
    assert "numpy, `np.nanmax(x, 0)`: IndexError" in report
    assert "geometric mean" not in report


def test_binned_draws_cover_both_kinds_of_bins() -> None:
    texts = draw_cases("bins", 200, seed=1)
    assert texts == draw_cases("bins", 200, seed=1) != draw_cases("bins", 200, seed=2)
    cases = [binned.parse_case(text) for text in texts]
    assert {type(case.bins) for case in cases} == {binned.Canvas, binned.Groups}
    assert {len(case.shape) for case in cases} == {1, 2}
    for feature in ("by(", "where(", "_n(", " log", " zoom", " sorted", " hot"):
        assert any(feature in text for text in texts)


@pytest.mark.parametrize(
    ("spread", "kept", "in_fullest"),
    [
        ("uniform", 1, 0),
        ("uniform zoom 10", 0.01, 0),
        ("clustered log", 1, 0),
        ("skewed", 1, 0.9),
        ("hot", 1, 1),
    ],
)
def test_points_spread_as_named(spread: str, kept: float, in_fullest: float) -> None:
    case = binned.parse_case(f"points count f32 100000 rows {spread}")
    [counts] = BINS.expect(case, BINS.make_buffers(case))
    assert counts.values.shape == (600, 900)
    assert counts.values.sum() / 100000 == pytest.approx(kept, rel=0.1)
    assert counts.values.max() / 100000 == pytest.approx(in_fullest, abs=0.01)


def test_binned_reference_agrees_with_a_loop_and_catches_a_dropped_row() -> None:
    reducers = "var,where(last_n(2)),where(max_n(2),other),by(2,sum)"
    case = binned.parse_case(f"groupby {reducers} f64 60x2 rows 3 groups")
    buffers = dict(BINS.make_buffers(case))
    v = buffers["v"] = buffers["v"].round()  # For ties.
    bins = defaultdict(list)
    for row, column in np.argwhere(~np.isnan(v)):
        bins[buffers["keys"][row], column].append(row)

    def by_loop() -> list[Array]:
        var, (last, top) = np.zeros((3, 2)), np.zeros((2, 3, 2, 2))
        sums = np.zeros((3, 2, 2))
        for (key, column), rows in bins.items():
            var[key, column] = statistics.pvariance(v[rows, column])
            last[key, column] = rows[:-3:-1]
            ranked = sorted(zip(-v[rows, column], rows))
            top[key, column] = [buffers["other"][row, column] for _, row in ranked[:2]]
            for row in rows:
                sums[key, buffers["codes2"][row], column] += v[row, column]
        return [var, last, top, sums]

    expected = BINS.expect(case, buffers)
    assert find_mismatch(by_loop(), expected) is None
    bins[0, 0].pop()
    for output, want in zip(by_loop()[:2], expected):
        assert find_mismatch([output], [want])


def test_check_tells_a_vacant_bin_from_a_filled_one() -> None:
    case = binned.parse_case("groupby mean f32 20 rows 50 groups")
    [want] = BINS.expect(case, BINS.make_buffers(case))
    assert find_mismatch([want.values], [want]) is None
    assert "expected nan" in str(find_mismatch([np.nan_to_num(want.values)], [want]))


@pytest.mark.parametrize(
    ("library", "text"),
    [
        ("numpy", "points count,mean,max f32 999 rows uniform 9x6 zoom 2"),
        ("numpy", "points sum,min f64 999 rows clustered 9x6 log"),
        ("pandas", "groupby var,first f64 99x3x2 rows 12 groups cyclic"),
        ("polars", "groupby count,last f64 99 rows 200 i16 groups sorted"),
        ("datashader", "points sum,by(3,max) f32 999 rows clustered 9x6"),
        ("reduc.datashader", "points where(last_n(2),other) f32 99 rows skewed 9x6"),
        ("datashader+dask", "points where(first) f32 999 rows clustered 9x6"),
        ("numbagg", "groupby where(max) f32 99x3 rows 12 groups"),
        ("flox", "groupby mean f64 99 rows 200 groups sorted"),
    ],
)
def test_binned_contenders_match_the_reference(
    library: str, text: str, tmp_path: Path
) -> None:
    for package in re.findall(r"\w+", library):
        pytest.importorskip(package)
    path = tmp_path / "results.json"
    options = [f"--peers={library}", "--rounds=1", f"--json={path}", f"--case={text}"]
    assert main(options) == 0
    [row] = Results.load(path).suites["cases"]
    assert not row.peer_errors
    assert row.peers[library].accurate
    assert row.fastest_peer == (None if library == "reduc.datashader" else library)


def test_memory_is_measured_for_each_thread_count(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    path, text = tmp_path / "memory.json", "groupby max f64 99 rows 5000000 groups"
    assert main(["--memory", f"--json={path}", f"--case={text}"]) == 0
    assert "| 16 threads |" in " ".join(capsys.readouterr().out.split())
    footprints = Results.load(path).memory
    assert [footprint.threads for footprint in footprints] == [1, 2, 16]
    for footprint in footprints:
        assert footprint.result_bytes == 40_000_000
        # Vacant bins hold NaN, so every page of the result is written.
        assert footprint.growth_bytes > 0.9 * footprint.result_bytes


def test_redraws_several_runs_together(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    def saved(name: str, results: Results) -> str:
        results.save(tmp_path / name)
        return str(tmp_path / name)

    def timed(suite: str, peer: str, seconds: float) -> Results:
        row = Row("case", 1.0, peers={peer: Timing(seconds, "", True, True)})
        return Results(2, {peer: "1"}, {suite: [row]})

    paths = [
        saved("old", timed("bins", "flox", 3.0)),
        saved("dims", timed("dims", "jax", 2.0)),
        saved("memory", Results(2, memory=[Footprint("case", 1, 10**6, 4 * 10**6)])),
        saved("new", timed("bins", "flox", 7.0)),
    ]
    assert main(["--redraw", *paths]) == 0
    report = capsys.readouterr().out
    assert re.findall(r"mean (\S+)", report) == ["7.00x", "2.00x"]
    assert "4.0 (4.00x)" in report


# NumPy in CuPy's place. Uploads of 13 and 14 elements stand for a crash and a fault.
FAKE_CUPY = """
import os
from types import SimpleNamespace
import numpy
from numpy import *
from numpy import __version__

faults = []
asnumpy, fuse = numpy.asarray, lambda function: function
RawKernel = lambda source, name, options: lambda grid, block, arguments: None
get_default_memory_pool = lambda: SimpleNamespace(free_all_blocks=lambda: None)

def asarray(array):
    if array.size == 13:
        os._exit(1)
    if array.size == 14:
        faults.append(RuntimeError("an illegal address"))
    return array

def synchronize():
    for fault in faults:
        raise fault

properties = lambda device: {"name": b"No GPU", "l2CacheSize": 40_000}
cuda = SimpleNamespace(
    runtime=SimpleNamespace(deviceSynchronize=synchronize, getDeviceProperties=properties)
)
"""
GPU_MODE_CASES = [
    "argmax f32 300x200[::-1,::2] dim 0",
    "max(abs(x-y)) dim 0 f32 30x7",
    "max_n(3) dim 1 f32 30x7",
    "min_n(10) i16 1x7.broadcast_to(30,7) all sorted",
    "mapreduce(abs,maximum) f32 30x7 dim 0",
    "points count,std,max,where(max),first_n(3) f32 999 rows uniform 9x6 zoom 2",
    "groupby by(2,where(min_n(2),other)),last f64 99 rows 30 i8 groups",
]


@pytest.fixture
def run_gpu_mode(tmp_path: Path):
    """Gives the process and its results. Other libraries must not see this CuPy."""

    def run(*options: str) -> tuple[subprocess.CompletedProcess[str], Results]:
        (tmp_path / "cupy.py").write_text(FAKE_CUPY)
        saved = tmp_path / "results.json"
        process = subprocess.run(
            [sys.executable, "-m", "scoreboard", "--gpu", "--rounds=1", *options]
            + [f"--json={saved}"],
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
            capture_output=True,
            text=True,
            check=False,
        )
        assert saved.exists(), process.stderr
        return process, Results.load(saved)

    return run


@pytest.mark.parametrize("peer", ["cupy", "jax", "torch"])
def test_gpu_contenders_match_the_reference(peer: str, run_gpu_mode) -> None:
    if peer != "cupy":
        pytest.importorskip(peer)
    cases = (f"--case={text}" for text in GPU_MODE_CASES)
    process, results = run_gpu_mode(f"--peers={peer}", *cases)
    assert process.returncode == 0, process.stderr
    rows = results.suites["cases"]
    assert [error for row in rows for error in row.peer_errors] == []
    assert [row.case for row in rows if row.peers[peer].accurate] == GPU_MODE_CASES
    assert [row.case for row in rows if row.floor_seconds] == GPU_MODE_CASES[:1]
    assert process.stdout.startswith("No GPU and ")
    assert "| Top 3: speed-up " in process.stdout


def test_gpu_run_outlives_a_crash_and_a_fault(run_gpu_mode) -> None:
    cases = (f"--case=sum f32 {size} all" for size in (13, 14, 15))
    process, results = run_gpu_mode("--peers=cupy", *cases)
    assert process.returncode == 1
    crash, fault, last = results.suites["cases"]
    assert "terminated abruptly" in crash.failure
    assert fault.failure == "RuntimeError: an illegal address"
    assert last.speed_up


def test_gpu_targets_judge_the_cases_that_bear_on_them() -> None:
    def row(case: str, seconds: float, peer: str = "jax") -> Row:
        return Row(case, seconds, 0.9, {peer: Timing(2, "", True, peer == "jax")})

    suites = {
        "dims": [row("sum f32 9 all", 0.9), row("max f32 9 all", 1.1)],
        "random": [row("points max hot", 0.25), Row("points min hot", failure="wrong")],
        "compile": [row("sum f32 9 all", seconds) for seconds in (0.01, 0.03, 1)],
        "call": [row("sum f32 9 all", 1e-6, "reduc.torch")],
    }
    verdicts = judge(Results(2, suites=suites, gpu="A GPU"))
    assert {v.target.title: (round(v.found, 2), v.word) for v in verdicts} == {
        "Dense: mean of the floor's speed": (0.9, "MISSED"),
        "Dense: least of the floor's speed": (0.82, "MISSED"),
        "Dense: least speed-up": (1.82, "met"),
        "Bins: mean speed-up": (8, "FAILED"),
        "Bins: least speed-up": (8, "FAILED"),
        "A new kernel: median": (0.03, "met"),
        "A warm call on a tensor": (2, "MISSED"),
    }


@pytest.fixture
def workers_in_this_process(monkeypatch: pytest.MonkeyPatch) -> None:
    """They start at once. TCP keeps to loopback, and pickles as processes do."""
    distributed = pytest.importorskip("distributed")
    cluster = partial(distributed.LocalCluster, processes=False, protocol="tcp")
    monkeypatch.setattr(distributed, "LocalCluster", cluster)
    monkeypatch.setattr("scoreboard.dask.schedulers.CORES", 2)


@pytest.mark.parametrize(
    ("peer", "text", "schedulers"),
    [
        ("dask.array", "nanstd f64 30x7 dim 0", []),
        (
            "datashader",
            "points where(first) f32 999 rows clustered 9x6",
            ["--scheduler=threads"],
        ),
    ],
)
@pytest.mark.usefixtures("workers_in_this_process")
def test_dask_contenders_match_the_reference(
    peer: str, text: str, schedulers: list[str], tmp_path: Path
) -> None:
    pytest.importorskip(peer)
    path = tmp_path / "results.json"
    options = [f"--peers={peer}", "--rounds=1", f"--json={path}", f"--case={text}"]
    assert main(["--dask", "--partitions=4", *schedulers, *options]) == 0
    tables = Results.load(path).suites
    places = ["on threads"] if schedulers else ["on a cluster", "on threads"]
    assert list(tables) == [f"cases, in 4 partitions {place}" for place in places]
    assert all(row.peers[peer].accurate for [row] in tables.values())


def test_wrong_result_on_dask_fails_the_run(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    pytest.importorskip("dask")
    monkeypatch.setattr(reduc, "max", lambda x, axis: x.min(axis))
    options = ["--scheduler=threads", "--partitions=1", "--rounds=1"]
    assert main(["--dask", *options, "--case=max f32 30x7 dim 0"]) == 1
    assert "FAILED: AssertionError: element 0 is" in capsys.readouterr().out


def test_stream_has_the_answer_of_all_its_rows() -> None:
    dask = pytest.importorskip("dask")
    from scoreboard.dask.stream import expect_stream, reduce_stream

    part = binned.parse_case("points count,mean,where(last) f32 99 rows clustered 9x6")
    whole = {name: np.tile(x, 3) for name, x in BINS.make_buffers(part).items()}
    expected = expect_stream(part, 3)
    assert find_mismatch([x.values for x in BINS.expect(part, whole)], expected) is None
    outputs = dask.compute(*reduce_stream(part, 3), scheduler="sync")
    assert find_mismatch(list(outputs), expected) is None


def test_dask_targets_judge_the_cluster_alone() -> None:
    def rows(*seconds: float) -> list[Row]:
        return [Row("case", 1, None, {"x": Timing(s, "", True, True)}) for s in seconds]

    suites = {
        "frames, in 8 partitions on a cluster": rows(4, 25),
        "frames, in 8 partitions on threads": rows(1),
        "arrays, in 8 partitions on a cluster": rows(2),
        "stream, on a cluster": [Row("", 2, peak_bytes=5), Row("", 24, peak_bytes=6)],
    }
    verdicts = judge_dask(Results(2, suites=suites))
    assert {v.target.title: (round(v.found, 2), v.word) for v in verdicts} == {
        "Frames: mean speed-up": (10, "met"),
        "Arrays: mean speed-up": (2, "MISSED"),
        "Ten times the rows: peak memory": (1.2, "met"),
        "Ten times the rows: time": (12, "MISSED"),
    }
