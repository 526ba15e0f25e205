"""The time that a case's bytes take to move, at the speed of a kernel that only reads."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cupy

from ..measure import Problem
from .device import cache_bytes, time_queued

_THREADS = 256
_LOAD_BYTES = 16
# How many loads in flight suit a thread best differs between GPUs.
_LOADS_PER_THREAD = (4, 16)
# A buffer that is not this many times the L2 cache may be read partly from there.
_LEAST_CACHES = 3

_SOURCE = """
extern "C" __global__ void read_chunks(const uint4 *words, unsigned *sink) {
  words += (size_t)blockIdx.x * THREADS * LOADS + threadIdx.x;
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < LOADS; ++i) {
    uint4 word = words[i * THREADS];
    bits ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  if (bits == 0x9e3779b9u) // Almost never, but it keeps the loads.
    *sink = bits;
}
"""


def floor_timers(problem: Problem) -> list[Callable[[int], float]]:
    if problem.largest_bytes < _LEAST_CACHES * cache_bytes():
        return []
    return [_floor_timer(problem, loads) for loads in _LOADS_PER_THREAD]


def _floor_timer(problem: Problem, loads: int) -> Callable[[int], float]:
    """Reads the case's largest buffer, and scales the time to the bytes that move."""
    buffer = max(problem.buffers.values(), key=lambda buffer: buffer.nbytes)
    chunk_bytes = _THREADS * loads * _LOAD_BYTES
    chunks = buffer.nbytes // chunk_bytes
    scale = problem.moved_bytes / (chunks * chunk_bytes)
    kernel, arguments = _kernel(loads), (buffer, cupy.empty(1, "uint32"))

    def queue(calls: int) -> None:
        for _ in range(calls):
            kernel((chunks,), (_THREADS,), arguments)

    def time_calls(calls: int) -> float:
        queue(1)  # The first launch compiles.
        return time_queued(queue, calls) * scale

    return time_calls


@cache
def _kernel(loads: int) -> Any:
    options = (f"-DTHREADS={_THREADS}", f"-DLOADS={loads}")
    return cupy.RawKernel(_SOURCE, "read_chunks", options)
