"""Times each case on each scheduler, where all contenders read the same partitions.

A peer's call takes seconds. So a small case warms the contenders up, and the results
that are checked are those of a timed call.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Canvas
from ..checking import find_mismatch
from ..contenders import Contender, load_contenders, load_library
from ..measure import Problem, pose, record
from ..results import Row
from ..timing import Pace, Stopwatch, take_turns
from ..traversals import traversal_of
from . import SCHEDULERS, contenders
from .persisting import persist
from .schedulers import Call, Scheduler, start
from .stream import PARTITION_ROWS, measure_stream
from .suites import STREAM

_PACE = Pace(0, needs_idle_cores=False, round_share_seconds=1)
# Each takes seconds of one core, and up to 4 GB.
_POSED_AT_ONCE = 2
_WARM_UP_EXTENT = 500
# Dask chooses the workers that merge, and each must have compiled for that.
_WARM_UP_CALLS = 3


def prepare(peers: list[str], suites: dict[str, list[str]]) -> dict[str, str]:
    """Gives the peers' versions. A missing library stops the run before it starts."""
    able = {_peer_of(text) for s in suites if s != STREAM for text in suites[s]}
    package = contenders.__name__
    load_library("reduc", package)
    return {name: load_library(name, package).VERSION for name in peers if name in able}


def time_on_dask(
    suites: dict[str, list[str]],
    peers: list[str],
    rounds: int,
    schedulers: list[str],
    partitions: int,
) -> Iterator[tuple[str, Row]]:
    cases = [(s, text) for s in suites if s != STREAM for text in suites[s]]
    with ExitStack() as stack:
        started = {n: stack.enter_context(start(n)) for n in schedulers if cases}
        for (suite, text), problem in zip(cases, _posed([text for _, text in cases])):
            libraries = ["reduc", *(peer for peer in peers if peer == _peer_of(text))]
            for name, scheduler in started.items():
                with scheduler.current():
                    row = _measure(problem, libraries, scheduler, partitions, rounds)
                yield f"{suite}, in {partitions} partitions {SCHEDULERS[name]}", row
    title = f"{STREAM}, in partitions of {PARTITION_ROWS} rows {SCHEDULERS['cluster']}"
    for text in suites.get(STREAM, []):
        yield title, measure_stream(text, rounds)


def _posed(texts: list[str]) -> Iterator[Problem]:
    """A few at a time, but never while another is timed."""
    for first in range(0, len(texts), _POSED_AT_ONCE):
        with ThreadPoolExecutor() as threads:
            problems = threads.map(pose, texts[first : first + _POSED_AT_ONCE])
        yield from problems


def _measure(
    problem: Problem,
    libraries: list[str],
    scheduler: Scheduler,
    partitions: int,
    rounds: int,
) -> Row:
    def load(case: Any, buffers: Buffers) -> list[tuple[str, Contender, Call]]:
        operands = persist(case, buffers, scheduler, partitions)
        arguments = traversal_of(problem.text), case, operands, contenders.__name__
        return [
            (library, contender, Call(contender.outputs, scheduler))
            for library in libraries
            for contender in load_contenders(library, *arguments)
        ]

    for *_, call in load(*_shrunk(problem)):
        with suppress(Exception):  # It is reported when it recurs.
            call.time_calls(_WARM_UP_CALLS)
    entries = load(problem.case, problem.buffers)
    watches = [Stopwatch(call.time_calls, name != "reduc") for name, _, call in entries]
    take_turns(watches, rounds, _PACE)

    (*_, own), *others = entries
    reduc = watches[0]
    # A canvas gives datashader's types, so only the values are compared.
    if not reduc.error and (mismatch := find_mismatch(own.outputs, problem.expected)):
        reduc.error = AssertionError(mismatch)
    rivals = [
        (peer, c.spelling, not find_mismatch(call.outputs, problem.expected), watch)
        for (peer, c, call), watch in zip(others, watches[1:], strict=True)
    ]
    return record(Row(problem.text), reduc, [], rivals)


def _shrunk(problem: Problem) -> tuple[Any, Buffers]:
    """A corner of the data, and of any canvas, since merging those takes long too."""
    case = problem.case
    if isinstance(case, BinnedCase) and isinstance(case.bins, Canvas):
        case = replace(case, bins=replace(case.bins, width=9, height=6))
    return case, {
        name: buffer[(slice(_WARM_UP_EXTENT),) * buffer.ndim]
        for name, buffer in problem.buffers.items()
    }


def _peer_of(text: str) -> str:
    if text.startswith("groupby"):
        raise ValueError(f"--dask takes points and cases over dims, got '{text}'")
    return "datashader" if text.startswith("points") else "dask.array"
