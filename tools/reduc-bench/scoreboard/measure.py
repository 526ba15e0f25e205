"""Checks and times one case."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .arrays import Buffers
from .checking import Expected, find_mismatch
from .contenders import Contender, load_contenders
from .results import Row, Timing
from .timing import Stopwatch, take_turns
from .traversals import traversal_of

# Below this, caches and the waking of threads matter more than memory.
_LEAST_FLOOR_BYTES = 16 << 20
# Up to this, a case measures the cost of a call from Python, which Julia never pays.
_CALL_COST_BYTES = 4 << 10


def measure(text: str, libraries: list[str], rounds: int) -> Row:
    row, traversal = Row(text), traversal_of(text)
    case = traversal.parse_case(text)
    buffers = traversal.make_buffers(case)
    expected = traversal.expect(case, buffers)
    load = partial(load_contenders, traversal=traversal, case=case, buffers=buffers)
    try:
        reduc = Stopwatch(_checked_reduc(load, expected).time_calls, False)
    except Exception as error:
        row.failure = _describe(error)
        return row

    floors = _floor_stopwatches(buffers, traversal.bytes_read(case, buffers), expected)
    rivals = [
        (peer, c.spelling, accurate, Stopwatch(c.time_calls, _counts(peer, buffers)))
        for peer in libraries
        if peer in traversal.libraries
        for c, accurate in _checked_peer(peer, load, expected, row)
    ]
    take_turns([reduc, *floors, *(stopwatch for *_, stopwatch in rivals)], rounds)

    row.reduc_seconds = reduc.best
    row.floor_seconds = floors[0].best if floors else None
    for peer, spelling, accurate, stopwatch in rivals:
        if peer not in row.peers or stopwatch.best < row.peers[peer].seconds:
            row.peers[peer] = Timing(
                stopwatch.best, spelling, accurate, stopwatch.is_rival
            )
    return row


def _counts(library: str, buffers: Buffers) -> bool:
    """Whether it may be the fastest peer."""
    if library == "julia":
        return _largest_bytes(buffers) > _CALL_COST_BYTES
    return not library.startswith("reduc.")


def _checked_reduc(
    load: Callable[[str], list[Contender]], expected: list[Expected]
) -> Contender:
    contender = load("reduc")[0]
    outputs = contender.outputs()
    if mismatch := find_mismatch(outputs, expected):
        raise AssertionError(mismatch)
    for output, want in zip(outputs, expected, strict=True):
        if (dtype := np.asarray(output).dtype) != want.dtype:
            raise AssertionError(f"the type is {dtype}, expected {want.dtype}")
    return contender


def _checked_peer(
    peer: str,
    load: Callable[[str], list[Contender]],
    expected: list[Expected],
    row: Row,
) -> list[tuple[Contender, bool]]:
    """The contenders that run, and whether each is accurate. Errors go to the row."""
    checked = []
    try:
        contenders = load(peer)
    except Exception as error:
        row.peer_errors.append(f"{peer}: {_describe(error)}")
        return []
    for contender in contenders:
        try:
            checked.append(
                (contender, not find_mismatch(contender.outputs(), expected))
            )
        except Exception as error:
            row.peer_errors.append(
                f"{peer}, `{contender.spelling}`: {_describe(error)}"
            )
    return checked


def _floor_stopwatches(
    buffers: Buffers, bytes_read: int, expected: list[Expected]
) -> list[Stopwatch]:
    if _largest_bytes(buffers) < _LEAST_FLOOR_BYTES:
        return []
    from .floor import floor_timer  # Small cases do without Numba.

    result_bytes = sum(want.values.size * want.dtype.itemsize for want in expected)
    return [Stopwatch(floor_timer(buffers, bytes_read + result_bytes), False)]


def _largest_bytes(buffers: Buffers) -> int:
    return max(buffer.nbytes for buffer in buffers.values())


def _describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"
