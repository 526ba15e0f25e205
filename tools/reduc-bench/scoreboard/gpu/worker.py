"""What runs in the process that has the GPU."""

import faulthandler
import pickle
from dataclasses import replace
from pathlib import Path

import cupy
import reduc

from ..contenders import load_library
from ..measure import Problem, Processor, describe, measure, pose, require_right
from ..results import Row
from ..timing import Pace
from . import contenders, device
from .floor import floor_timers

# Batches of this length hide the first launch and the last wait.
_GPU = Processor(contenders.__name__, Pace(10e-3, needs_idle_cores=False), floor_timers)
# A case that takes this long has hung, perhaps in a kernel that cannot be interrupted.
_HUNG_SECONDS = 120
# Sets up the driver, the compiler and the memory pool, which happens only once.
_WARM_UP = "prod f64 4096x512 all"


def version_of(library: str) -> str:
    try:
        return str(load_library(library, _GPU.package).VERSION)
    except Exception as error:
        return f"({describe(error)})"


def time_warm_calls(path: Path, peers: list[str], rounds: int) -> Row:
    return measure(_take_up(path), _GPU, peers, rounds)


def time_first_call(path: Path) -> Row:
    problem = _take_up(path)
    if not reduc.cache_info().compilations:
        _GPU.load("reduc", _uploaded(pose(_WARM_UP)))[0].compute()
    contender = _GPU.load("reduc", problem)[0]
    compilations = reduc.cache_info().compilations
    seconds = contender.time_calls(1)
    if reduc.cache_info().compilations == compilations:
        raise AssertionError("the call compiled nothing")
    require_right(contender.outputs(), problem.expected)
    return Row(problem.text, seconds)


def tidy() -> None:
    """Ends a case. Raises if the GPU can no longer be used."""
    device.release_memory()
    faulthandler.cancel_dump_traceback_later()


def _take_up(path: Path) -> Problem:
    faulthandler.enable()
    faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True)
    with path.open("rb") as file:
        return _uploaded(pickle.load(file))


def _uploaded(problem: Problem) -> Problem:
    buffers = {name: cupy.asarray(buffer) for name, buffer in problem.buffers.items()}
    device.synchronize()
    return replace(problem, buffers=buffers)
