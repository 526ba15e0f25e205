"""What reduc aims at on a GPU, and how a run compares."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean, median

from ..results import Results, Row
from ..traversals import TRAVERSALS, traversal_of
from .suites import NEW_KERNELS, WARM_CALLS


@dataclass(frozen=True)
class Figure:
    unit: str  # A time in "ms" is bounded from above, and the others from below.
    of: Callable[[Row], float | None]


@dataclass(frozen=True)
class Target:
    title: str
    works: tuple[str, ...]  # As `_work` names them.
    figure: Figure
    summarise: Callable[[list[float]], float]
    bound: float


@dataclass(frozen=True)
class Verdict:
    target: Target
    cases: int
    found: float | None
    word: str


_SHARE = Figure("%", lambda row: row.share_of_floor)
_SPEED_UP = Figure("x", lambda row: row.speed_up)
_TIME = Figure("ms", lambda row: row.reduc_seconds)
_TIME_ON_TENSORS = Figure(
    "ms", lambda row: time.seconds if (time := row.peers.get("reduc.torch")) else None
)

_DENSE, _TOP, _BINS = ("dims", "top"), ("top",), ("bins",)
_TARGETS = [
    Target("Dense: mean of the floor's speed", _DENSE, _SHARE, geometric_mean, 0.93),
    Target("Dense: least of the floor's speed", _DENSE, _SHARE, min, 0.85),
    Target("Dense: least speed-up", _DENSE, _SPEED_UP, min, 0.95),
    Target("Top 3: speed-up", _TOP, _SPEED_UP, min, 4),
    Target("Bins: mean speed-up", _BINS, _SPEED_UP, geometric_mean, 4),
    Target("Bins: least speed-up", _BINS, _SPEED_UP, min, 1),
    Target("A new kernel: median", (NEW_KERNELS,), _TIME, median, 40e-3),
    Target("A warm call on a tensor", (WARM_CALLS,), _TIME_ON_TENSORS, max, 6e-6),
]


def judge(results: Results) -> list[Verdict]:
    """Leaves out the targets that no case of the run bears on."""
    rows = [(_work(s, row), row) for s, rows in results.suites.items() for row in rows]
    return [
        _judge(target, relevant)
        for target in _TARGETS
        if (relevant := [row for work, row in rows if work in target.works])
    ]


def _work(suite: str, row: Row) -> str:
    if suite in (NEW_KERNELS, WARM_CALLS):
        return suite
    if traversal_of(row.case) is TRAVERSALS["bins"]:
        return "bins"
    return "top" if row.case.startswith("max_n(3)") else "dims"


def _judge(target: Target, rows: list[Row]) -> Verdict:
    figures = [figure for row in rows if (figure := target.figure.of(row))]
    found = target.summarise(figures) if figures else None
    if any(row.failure for row in rows):
        word = "FAILED"
    elif found is None:
        word = "unknown"
    else:
        is_time = target.figure.unit == "ms"
        is_met = found <= target.bound if is_time else found >= target.bound
        word = "met" if is_met else "MISSED"
    return Verdict(target, len(figures), found, word)
