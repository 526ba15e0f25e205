"""How far one call of reduc raises the peak resident memory of a fresh process."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .contenders import Contender, load_contenders
from .results import Footprint
from .traversals import traversal_of

THREAD_COUNTS = (1, 2, 16)

# Pages in the compiler and starts the threads, and leaves no large block to reuse.
_WARM_UP = "points mean f32 1000000 rows uniform 8x8"


def measure_memory(text: str) -> list[Footprint]:
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as children:
        return [children.submit(_footprint, text, n).result() for n in THREAD_COUNTS]


def _footprint(text: str, threads: int) -> Footprint:
    import reduc  # Saved results can be shown without it.

    reduc.set_num_threads(threads)
    _prepare(_WARM_UP).compute()
    contender = _prepare(text)
    reset_peak()
    before = peak_bytes()
    outputs = contender.outputs()
    growth = peak_bytes() - before
    return Footprint(text, threads, sum(output.nbytes for output in outputs), growth)


def _prepare(text: str) -> Contender:
    traversal = traversal_of(text)
    case = traversal.parse_case(text)
    return load_contenders("reduc", traversal, case, traversal.make_buffers(case))[0]


def reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def peak_bytes() -> int:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) << 10
