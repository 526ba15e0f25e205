"""Time and peak memory of `points` on more rows than are ever in memory at once.

Each partition is a fresh copy of the same rows. That costs little to make, would show
if it were kept, and lets the answer follow from that of one partition.
"""

import multiprocessing
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..bins.cases import BinnedCase, parse_case
from ..bins.inputs import make_buffers
from ..bins.reference import expect
from ..checking import Expected, exactly
from ..contenders import CORES
from ..contenders.pandas import make_frame
from ..contenders.reduc import into_bins
from ..measure import describe, require_right
from ..memory import peak_bytes, reset_peak
from ..results import Row
from .persisting import dd
from .schedulers import Call, start

PARTITION_ROWS = 2_500_000
# Enough that every worker reduces and merges, and so compiles.
_WARM_UP_PARTITIONS = 4 * CORES


def measure_stream(text: str, rounds: int) -> Row:
    """In a fresh process, which holds the client and the scheduler of a fresh cluster."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        try:
            return child.submit(_in_new_cluster, text, rounds).result()
        except Exception as error:
            return Row(text, failure=describe(error))


def _in_new_cluster(text: str, rounds: int) -> Row:
    whole = parse_case(text)
    part = replace(whole, shape=(PARTITION_ROWS,))
    partitions = whole.shape[0] // PARTITION_ROWS
    with start("cluster") as scheduler:

        def in_each_process(function: Callable[[], Any]) -> list[Any]:
            return [function(), *scheduler.client.run(function).values()]

        Call(partial(reduce_stream, part, _WARM_UP_PARTITIONS), scheduler).time_calls(1)
        in_each_process(reset_peak)
        call = Call(partial(reduce_stream, part, partitions), scheduler)
        # The best of a few times would favour the shorter stream.
        seconds = statistics.median(call.time_calls(1) for _ in range(rounds))
        peak = sum(in_each_process(peak_bytes))
    require_right(call.outputs, expect_stream(part, partitions))
    return Row(text, seconds, peak_bytes=peak)


def reduce_stream(part: BinnedCase, partitions: int) -> list[Any]:
    meta = _generate(0, replace(part, shape=(0,)))
    frame = dd.from_map(
        _generate, range(partitions), args=[part], meta=meta, enforce_metadata=False
    )
    [lazy] = into_bins(part, {name: frame[name] for name in meta})
    return lazy.outputs()


def _generate(index: int, part: BinnedCase) -> Any:
    # The columns are drawn once in each process.
    return make_frame(part, make_buffers(part)).copy()


def expect_stream(part: BinnedCase, partitions: int) -> list[Expected]:
    """For the reducers `count,mean,where(last)`."""
    count, mean, last = expect(part, make_buffers(part))
    offset = (partitions - 1) * part.shape[0]
    return [
        exactly(count.values * partitions),
        mean,
        exactly(np.where(last.values < 0, -1, last.values + offset)),
    ]
