"""Feeds cases to a process that has the GPU, and replaces that process if it breaks.

A kernel's fault spoils all later calls in its process. And NumPy takes longer to draw
and answer a case than it takes to measure, so threads here prepare those that follow.
"""

import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from ..measure import describe, pose
from ..results import Row
from . import device, worker
from .suites import NEW_KERNELS, WARM_CALLS

_ENVIRONMENT = {
    "CUDA_CACHE_DISABLE": "1",  # Else the driver recalls kernels from an earlier run.
    "REDUC_CACHE_DIR": "",  # And so does reduc.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # Else JAX takes most of the memory.
}

_T = TypeVar("_T")


class Gpu:
    def __init__(self, peers: list[str]) -> None:
        os.environ.update(_ENVIRONMENT)
        self._process = _new_process()
        try:
            self.name = self._call(device.name)
        except Exception as error:
            raise OSError(f"CuPy finds no GPU: {describe(error)}") from None
        self.versions = {peer: self._call(worker.version_of, peer) for peer in peers}

    def time(
        self, suites: dict[str, list[str]], rounds: int, ahead: int
    ) -> Iterator[tuple[str, Row]]:
        # These two time the CPU's work, so they go first, with nothing else running.
        quiet = (NEW_KERNELS, WARM_CALLS)
        first = [(suite, text) for suite in quiet for text in suites.get(suite, [])]
        rest = [(s, text) for s in suites if s not in quiet for text in suites[s]]
        with TemporaryDirectory() as folder:
            yield from self._time(first, rounds, 0, Path(folder))
            yield from self._time(rest, rounds, ahead, Path(folder))

    def _time(
        self, cases: list[tuple[str, str]], rounds: int, ahead: int, folder: Path
    ) -> Iterator[tuple[str, Row]]:
        def prepare(index: int) -> Path:
            with (path := folder / str(index)).open("wb") as file:
                # This protocol writes and reads arrays without copying them.
                pickle.dump(pose(cases[index][1]), file, protocol=5)
            return path

        with ThreadPoolExecutor(ahead + 1) as threads:
            prepared: list[Future[Path]] = []
            for index, (suite, text) in enumerate(cases):
                while len(prepared) < min(index + ahead + 1, len(cases)):
                    prepared.append(threads.submit(prepare, len(prepared)))
                try:
                    row = self._measure(suite, prepared[index].result(), rounds)
                except Exception as error:
                    row = Row(text, failure=describe(error))
                yield suite, row

    def _measure(self, suite: str, path: Path, rounds: int) -> Row:
        try:
            if suite == NEW_KERNELS:
                return self._call(worker.time_first_call, path)
            return self._call(worker.time_warm_calls, path, list(self.versions), rounds)
        finally:
            path.unlink()
            self._tidy_or_restart()

    def _tidy_or_restart(self) -> None:
        try:
            self._call(worker.tidy)
        except Exception:
            self._process.shutdown()
            self._process = _new_process()

    def _call(self, function: Callable[..., _T], *arguments: Any) -> _T:
        return self._process.submit(function, *arguments).result()


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
