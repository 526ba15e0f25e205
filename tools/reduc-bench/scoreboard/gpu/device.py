"""The first GPU. Every library here works in its primary context."""

import gc
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import cupy

synchronize: Callable[[], None] = cupy.cuda.runtime.deviceSynchronize


def name() -> str:
    return str(_properties()["name"].decode())


def cache_bytes() -> int:
    return int(_properties()["l2CacheSize"])


def time_queued(queue: Callable[[int], object], calls: int) -> float:
    """The seconds from an idle GPU until it has finished all the calls."""
    synchronize()
    start = time.perf_counter()
    queue(calls)
    synchronize()
    return time.perf_counter() - start


def release_memory() -> None:
    """Of what the libraries keep for reuse. Raises if a kernel has faulted."""
    synchronize()
    gc.collect()
    cupy.get_default_memory_pool().free_all_blocks()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


@cache
def _properties() -> Any:
    return cupy.cuda.runtime.getDeviceProperties(0)
