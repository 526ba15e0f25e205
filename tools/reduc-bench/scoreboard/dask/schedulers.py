"""Where tasks run, and how a call is timed there."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from ..contenders import CORES

dask: Any = import_module("dask")  # It has too few annotations to check against.

_LOOPBACK = "127.0.0.1"
_LONGEST_RELEASE_SECONDS = 10


@dataclass
class Scheduler:
    client: Any = None  # Without one, tasks run on Dask's threads in this process.
    _persisted: list[Any] = field(default_factory=list)

    @contextmanager
    def current(self) -> Iterator[None]:
        """What is persisted meanwhile is dropped at the end, whatever refers to it."""
        with dask.config.set(scheduler=self.client or "threads"):
            yield
        if self.client:
            self.client.cancel(self._persisted)
            self._persisted = []

    def place(self, parts: list[Any]) -> list[Any]:
        """A `Delayed` for each. A cluster's workers get equal shares."""
        if self.client:
            parts = self.client.scatter(parts, hash=False, direct=True)
        return [dask.delayed(part, traverse=False) for part in parts]

    def persist(self, collection: Any) -> Any:
        persisted = collection.persist()
        if self.client:
            futures = self.client.futures_of(persisted)
            import_module("distributed").wait(futures)
            self._persisted += futures
        return persisted

    def settle(self) -> None:
        """Waits until a cluster holds only what was persisted. It lets go of a result
        some time after the call, and until then would answer that call from memory."""
        deadline = time.perf_counter() + _LONGEST_RELEASE_SECONDS
        keys = {future.key for future in self._persisted}
        while self.client and not keys.issuperset([*self.client.futures]):
            if time.perf_counter() > deadline:
                raise TimeoutError("the cluster still holds an earlier result")
            time.sleep(0.001)


@dataclass
class Call:
    """Timed until its results are in this process. It keeps those of the last time."""

    lazy_outputs: Callable[[], list[Any]]
    scheduler: Scheduler
    outputs: list[Any] = field(default_factory=list)

    def time_calls(self, calls: int) -> float:
        return sum(self._time_one() for _ in range(calls))

    def _time_one(self) -> float:
        self.outputs = []
        self.scheduler.settle()
        start = time.perf_counter()
        self.outputs = list(dask.compute(*self.lazy_outputs()))
        return time.perf_counter() - start


@contextmanager
def start(name: str) -> Iterator[Scheduler]:
    if name == "threads":
        yield Scheduler()
        return
    distributed = import_module("distributed")  # Threads do without it.
    cluster = distributed.LocalCluster(
        n_workers=CORES,
        threads_per_worker=1,
        host=_LOOPBACK,
        # Even with no dashboard it serves HTTP, by default on a fixed port.
        dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
    with cluster, distributed.Client(cluster) as client:
        yield Scheduler(client)
