"""Checks and times one case."""

from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from .cases import Case
from .contenders import Contender
from .inputs import Buffers, make_buffers
from .reference import Expected, expect, find_mismatch
from .results import Row, Timing
from .timing import Stopwatch, take_turns

PEERS = ("numpy", "torch", "torch.compile", "jax", "bottleneck", "numbagg", "julia")

# Below this, caches and the waking of threads matter more than memory.
_LEAST_FLOOR_BYTES = 16 << 20
# Up to this, a case measures the cost of a call from Python, which Julia never pays.
_CALL_COST_BYTES = 4 << 10


def load_library(name: str) -> ModuleType:
    return import_module(f".contenders.{name.replace('.', '_')}", __package__)


def measure(case: Case, peers: list[str], rounds: int) -> Row:
    row = Row(case.text)
    buffers = make_buffers(case)
    expected = expect(case, buffers)
    try:
        reduc = Stopwatch(_checked_reduc(case, buffers, expected).time_calls, False)
    except Exception as error:
        row.failure = _describe(error)
        return row

    floors = _floor_stopwatches(case, buffers, expected)
    shown_only = ["julia"] if buffers["x"].nbytes <= _CALL_COST_BYTES else []
    rivals = [
        (peer, c.spelling, accurate, Stopwatch(c.time_calls, peer not in shown_only))
        for peer in peers
        for c, accurate in _checked_peer(peer, case, buffers, expected, row)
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


def _checked_reduc(case: Case, buffers: Buffers, expected: list[Expected]) -> Contender:
    contender: Contender = load_library("reduc").contenders(case, buffers)[0]
    outputs = _outputs(contender)
    if mismatch := find_mismatch(outputs, expected):
        raise AssertionError(mismatch)
    for output, want in zip(outputs, expected, strict=True):
        if (dtype := np.asarray(output).dtype) != want.dtype:
            raise AssertionError(f"the type is {dtype}, expected {want.dtype}")
    return contender


def _checked_peer(
    peer: str, case: Case, buffers: Buffers, expected: list[Expected], row: Row
) -> list[tuple[Contender, bool]]:
    """The contenders that run, and whether each is accurate. Errors go to the row."""
    checked = []
    try:
        contenders = load_library(peer).contenders(case, buffers)
    except Exception as error:
        row.peer_errors.append(f"{peer}: {_describe(error)}")
        return []
    for contender in contenders:
        try:
            checked.append(
                (contender, not find_mismatch(_outputs(contender), expected))
            )
        except Exception as error:
            row.peer_errors.append(
                f"{peer}, `{contender.spelling}`: {_describe(error)}"
            )
    return checked


def _floor_stopwatches(
    case: Case, buffers: Buffers, expected: list[Expected]
) -> list[Stopwatch]:
    if buffers["x"].nbytes < _LEAST_FLOOR_BYTES:
        return []
    from .floor import floor_timer  # Small cases do without Numba.

    result_bytes = sum(want.values.size * want.dtype.itemsize for want in expected)
    return [Stopwatch(floor_timer(case, buffers, result_bytes), False)]


def _outputs(contender: Contender) -> list[Any]:
    result = contender.compute()
    return list(result) if isinstance(result, tuple) else [result]


def _describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"
