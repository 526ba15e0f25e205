"""Bounds on the figures of a run, and how it compares. Each mode has its own table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .results import Results, Row


@dataclass(frozen=True)
class Figure:
    unit: str  # "%", "x" or "ms"
    of: Callable[[Row], float | None]
    is_cost: bool = False  # A cost is bounded from above, and the others from below.


@dataclass(frozen=True)
class Target:
    title: str
    works: tuple[str, ...]  # As its table's `work_of` names them.
    figure: Figure
    summarise: Callable[[list[float]], float]
    bound: float


@dataclass(frozen=True)
class Verdict:
    target: Target
    cases: int
    found: float | None
    word: str


SPEED_UP = Figure("x", lambda row: row.speed_up)


def compare(
    results: Results, targets: Iterable[Target], work_of: Callable[[str, Row], str]
) -> list[Verdict]:
    """Leaves out the targets that no case of the run bears on."""
    rows = [(work_of(s, r), r) for s, rows in results.suites.items() for r in rows]
    return [
        _judge(target, relevant)
        for target in targets
        if (relevant := [row for work, row in rows if work in target.works])
    ]


def _judge(target: Target, rows: list[Row]) -> Verdict:
    figures = [figure for row in rows if (figure := target.figure.of(row))]
    found = target.summarise(figures) if figures else None
    if any(row.failure for row in rows):
        word = "FAILED"
    elif found is None:
        word = "unknown"
    else:
        is_cost = target.figure.is_cost
        is_met = found <= target.bound if is_cost else found >= target.bound
        word = "met" if is_met else "MISSED"
    return Verdict(target, len(figures), found, word)
