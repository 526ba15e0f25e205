"""Checks and times one case."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import contenders
from .arrays import Buffers
from .checking import Expected, find_mismatch
from .contenders import Contender, load_contenders
from .results import Row, Timing
from .timing import Pace, Stopwatch, take_turns
from .traversals import traversal_of

# Below this, caches and the waking of threads matter more than memory.
_LEAST_FLOOR_BYTES = 16 << 20
# Up to this, a case measures the cost of a call from Python, which Julia never pays.
CALL_COST_BYTES = 4 << 10


@dataclass(frozen=True)
class Problem:
    """A case with its data and its answer."""

    text: str
    case: Any
    buffers: Buffers
    expected: list[Expected]
    moved_bytes: int

    @property
    def largest_bytes(self) -> int:
        return max(buffer.nbytes for buffer in self.buffers.values())


@dataclass(frozen=True)
class Processor:
    """All that differs between measuring on the CPU and on a GPU."""

    package: str  # With a module of contenders for each library.
    pace: Pace
    # Each gives the seconds that moving the bytes so many times takes. The best counts.
    floor_timers: Callable[[Problem], list[Callable[[int], float]]]

    def load(self, library: str, problem: Problem) -> list[Contender]:
        traversal = traversal_of(problem.text)
        return load_contenders(
            library, traversal, problem.case, problem.buffers, self.package
        )


def _floor_timers(problem: Problem) -> list[Callable[[int], float]]:
    if problem.largest_bytes < _LEAST_FLOOR_BYTES:
        return []
    from .floor import floor_timer  # Small cases do without Numba.

    return [floor_timer(problem.buffers, problem.moved_bytes)]


# Batches of this length hide the clock.
CPU = Processor(contenders.__name__, Pace(200e-6, needs_idle_cores=True), _floor_timers)


def pose(text: str) -> Problem:
    traversal = traversal_of(text)
    case = traversal.parse_case(text)
    buffers = traversal.make_buffers(case)
    expected = traversal.expect(case, buffers)
    written = sum(want.values.size * want.dtype.itemsize for want in expected)
    moved = traversal.bytes_read(case, buffers) + written
    return Problem(text, case, buffers, expected, moved)


def measure(
    problem: Problem, processor: Processor, peers: list[str], rounds: int
) -> Row:
    row = Row(problem.text)
    try:
        contender = processor.load("reduc", problem)[0]
        require_right(contender.outputs(), problem.expected)
    except Exception as error:
        row.failure = describe(error)
        return row

    reduc = Stopwatch(contender.time_calls, False)
    floors = [Stopwatch(timer, False) for timer in processor.floor_timers(problem)]
    rivals = [
        (peer, c.spelling, accurate, Stopwatch(c.time_calls, _counts(peer, problem)))
        for peer in peers
        for c, accurate in _checked_peer(peer, processor, problem, row)
    ]
    stopwatches = [reduc, *floors, *(stopwatch for *_, stopwatch in rivals)]
    take_turns(stopwatches, rounds, processor.pace)
    return record(row, reduc, floors, rivals)


def record(
    row: Row,
    reduc: Stopwatch,
    floors: list[Stopwatch],
    rivals: list[tuple[str, str, bool, Stopwatch]],
) -> Row:
    """Each rival has its library, its spelling, and whether it is accurate."""
    if reduc.error:
        row.failure = describe(reduc.error)
        return row
    row.reduc_seconds = reduc.best
    row.floor_seconds = min((f.best for f in floors if not f.error), default=None)
    row.peer_errors += [f"the floor: {describe(f.error)}" for f in floors if f.error]
    for peer, spelling, accurate, stopwatch in rivals:
        if stopwatch.error:
            row.peer_errors.append(f"{peer}, `{spelling}`: {describe(stopwatch.error)}")
        elif peer not in row.peers or stopwatch.best < row.peers[peer].seconds:
            row.peers[peer] = Timing(
                stopwatch.best, spelling, accurate, stopwatch.is_rival
            )
    return row


def require_right(outputs: list[Any], expected: list[Expected]) -> None:
    """reduc's results must have the right types too, which a peer's need not."""
    if mismatch := find_mismatch(outputs, expected):
        raise AssertionError(mismatch)
    for output, want in zip(outputs, expected, strict=True):
        if (dtype := np.asarray(output).dtype) != want.dtype:
            raise AssertionError(f"the type is {dtype}, expected {want.dtype}")


def describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _counts(library: str, problem: Problem) -> bool:
    """Whether it may be the fastest peer."""
    if library == "julia":
        return problem.largest_bytes > CALL_COST_BYTES
    return not library.startswith("reduc.")


def _checked_peer(
    peer: str, processor: Processor, problem: Problem, row: Row
) -> list[tuple[Contender, bool]]:
    """The contenders that run, and whether each is accurate. Errors go to the row."""
    checked = []
    try:
        loaded = processor.load(peer, problem)
    except Exception as error:
        row.peer_errors.append(f"{peer}: {describe(error)}")
        return []
    for contender in loaded:
        try:
            mismatch = find_mismatch(contender.outputs(), problem.expected)
            checked.append((contender, not mismatch))
        except Exception as error:
            row.peer_errors.append(f"{peer}, `{contender.spelling}`: {describe(error)}")
    return checked
