"""A call's place among the streams that its arrays are used in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ._core import Array, Queue
from ._libraries import Library, Rank


class Source(NamedTuple):
    """An array on a GPU, as its caller has it."""

    value: Any
    library: Library
    device: int


class Turn:
    """What is put in `queue` inside a `with` runs after all earlier work on the sources.

    It also runs before all later work, so they may be changed or dropped at once. The
    streams are looked up here, since a reducer may be made in one and run in another.
    """

    __slots__ = ("_library", "_must_wait", "_others", "queue")

    def __init__(self, sources: Sequence[Source]) -> None:
        leader = sources[0]
        for source in sources:
            if source.library.rank > leader.library.rank:
                leader = source
        value, self._library, device = leader
        # A result is freed in its stream, and a foreign one might not live that long.
        is_foreign = self._library.rank is Rank.FOREIGN
        self.queue = (
            Queue(device) if is_foreign else self._library.queue_of(value, device)
        )
        self._others: list[Queue] = []
        self._must_wait = False
        for source in sources:
            self._must_wait |= not source.library.frees_in_its_queue
            # The call itself refuses an array on another device.
            if source.device == device and (is_foreign or source is not leader):
                self._others.append(source.library.queue_of(source.value, device))

    def __enter__(self) -> Self:
        for other in self._others:
            self.queue.follow(other)
        return self

    def __exit__(self, *_: object) -> None:
        # To hold such an array until the kernel ends would not do: its owner could
        # still overwrite it, and JAX refuses to donate one that is held.
        if self._must_wait:
            self.queue.wait()
        else:
            for other in self._others:
                other.follow(self.queue)

    def deliver(self, result: Array) -> Any:
        return self._library.deliver(result, self.queue)
