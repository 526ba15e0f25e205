"""As the CPU's contenders, but the buffers are CuPy's arrays, and calls only queue."""

from collections.abc import Callable, Iterable
from typing import Any

from ...arrays import Buffers
from ...contenders import Contender
from ...dims.cases import Case
from ...dims.inputs import with_forward_steps
from ..device import time_queued


def queued(
    contenders: Iterable[Contender], to_host: Callable[[Any], Any]
) -> list[Contender]:
    """Timed until the GPU has finished, and with their outputs on the host."""

    def convert(contender: Contender) -> Contender:
        return Contender(
            contender.spelling,
            lambda: tuple(map(to_host, contender.outputs())),
            lambda calls: time_queued(contender.time_calls, calls),
        )

    return list(map(convert, contenders))


def forward(case: Case, buffers: Buffers) -> tuple[Case, Buffers]:
    return with_forward_steps(case, buffers, lambda flipped: flipped.copy())
