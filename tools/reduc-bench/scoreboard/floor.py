"""The time that a case's bytes take to move, at the speed of a loop that only reads."""

import time
from collections.abc import Callable

import numba
import numpy as np

from .arrays import Array, Buffers

# Threads take a chunk at a time, so that a slow core does not set the pace.
_CHUNK_WORDS = (2 << 20) // 8
# Some cores reach their full bandwidth only with several streams in flight.
_STREAM_WORDS = _CHUNK_WORDS // 4


def floor_timer(buffers: Buffers, moved_bytes: int) -> Callable[[int], float]:
    """Reads the case's own buffers, and scales the time to the bytes that must move."""
    chunked = [c for b in buffers.values() if (c := _whole_chunks(b)).size]
    scale = moved_bytes / sum(chunks.nbytes for chunks in chunked)

    def time_calls(calls: int) -> float:
        with numba.parallel_chunksize(1):
            start = time.perf_counter()
            for chunks in chunked * calls:
                _read(chunks)
            return (time.perf_counter() - start) * scale

    time_calls(1)  # Compiles.
    return time_calls


def _xor_chunks(chunks: Array) -> Array:
    folded = np.empty(len(chunks), np.uint64)
    for chunk in numba.prange(len(chunks)):
        a, b, c, d = (
            chunks[chunk, 0],
            chunks[chunk, 1],
            chunks[chunk, 2],
            chunks[chunk, 3],
        )
        bits = np.uint64(0)
        for i in range(_STREAM_WORDS):
            bits ^= a[i] ^ b[i] ^ c[i] ^ d[i]
        folded[chunk] = bits
    return folded


_read = numba.njit(parallel=True)(_xor_chunks)


def _whole_chunks(buffer: Array) -> Array:
    data = buffer.reshape(-1).view(np.uint8)
    words = data[: data.size - data.size % (8 * _CHUNK_WORDS)].view(np.uint64)
    return words.reshape(-1, 4, _STREAM_WORDS)
