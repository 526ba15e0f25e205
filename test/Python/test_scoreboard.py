"""The scoreboard reads its cases, catches wrong results, and runs end to end."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import reduc

sys.path.append(str(Path(__file__).parents[2] / "tools" / "reduc-bench"))

from scoreboard.__main__ import main
from scoreboard.cases import Array, parse_case
from scoreboard.inputs import make_buffers, with_forward_steps
from scoreboard.random_cases import draw_cases
from scoreboard.reference import expect, find_mismatch
from scoreboard.suites import SUITES

QUICK = ["--peers=numpy", "--rounds=1"]


@pytest.mark.parametrize(
    ("text", "shape", "dims"),
    [
        ("sum f32 100 all", (100,), (0,)),
        ("max u8 4x5x6.T dim (2, 0)", (6, 5, 4), (0, 2)),
        ("var f64 9x8[::2,::-3] dim -1", (5, 3), (1,)),
        ("masked sum f32 2x3x4.transpose(2,0,1) dim 0", (4, 2, 3), (0,)),
        ("max(abs(x-y)) dim 0 f32 7x3", (7, 3), (0,)),
        ("ifelse row condition f64 7x3", (7, 3), ()),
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
        ("sum f32 4x4", "takes one 'all' or 'dim"),
        ("sum f32 4x4 dim 2", "out of bounds"),
        ("sum f32 4x4 dim (1, -1)", "repeated"),
        ("sum f32 4x4[::2] all", "expected 2 steps"),
        ("sum f32 4x4.transpose(1,1) all", "not a permutation"),
    ],
)
def test_refuses_case(text: str, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        parse_case(text)


def test_suites_parse() -> None:
    assert all(parse_case(text) for texts in SUITES.values() for text in texts)


def test_draws_follow_the_seed_and_cover_ranks_and_layouts() -> None:
    texts = draw_cases(200, seed=1)
    assert texts == draw_cases(200, seed=1) != draw_cases(200, seed=2)
    assert {parse_case(text).rank for text in texts} == {1, 2, 3, 4, 5}
    for layout in (".T", ".transpose", "::2", "::-1"):
        assert any(layout in text for text in texts)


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
