"""What reduc aims at on a cluster."""

from statistics import geometric_mean

from ..results import Results, Row
from ..targets import SPEED_UP, Figure, Target, Verdict, compare
from . import SCHEDULERS
from .suites import STREAM


def _growth(figures: list[float]) -> float:
    return figures[-1] / figures[0]


_PEAK = Figure("x", lambda row: row.peak_bytes, is_cost=True)
_TIME = Figure("x", lambda row: row.reduc_seconds, is_cost=True)

_TARGETS = [
    Target("Frames: mean speed-up", ("frames",), SPEED_UP, geometric_mean, 8),
    Target("Arrays: mean speed-up", ("arrays",), SPEED_UP, geometric_mean, 3),
    Target("Ten times the rows: peak memory", (STREAM,), _PEAK, _growth, 1.5),
    Target("Ten times the rows: time", (STREAM,), _TIME, _growth, 11),
]


def judge(results: Results) -> list[Verdict]:
    return compare(results, _TARGETS, _work)


def _work(title: str, row: Row) -> str:
    return title.partition(",")[0] if title.endswith(SCHEDULERS["cluster"]) else ""
