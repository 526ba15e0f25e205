"""Fair times on a machine whose bandwidth drifts by tens of percent within a minute.

The contenders take short turns, round after round, and each keeps its best time.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_TURN_SECONDS = 0.02
# A peer this many times behind the fastest one cannot decide the ratio.
_HOPELESS_LAG = 4
_ROUNDS_PER_HOPELESS_TURN = 4
_MOST_ROUNDS_PER_TURN = 6
_LONGEST_SPIN_SECONDS = 0.5


@dataclass(frozen=True)
class Pace:
    batch_seconds: float  # Short calls are timed in batches at least this long.
    needs_idle_cores: bool
    # A peer's call longer than this sits out rounds in proportion, within a limit.
    round_share_seconds: float = 0.2


@dataclass
class Stopwatch:
    time_calls: Callable[[int], float]
    is_rival: bool
    best: float = math.inf
    batch_size: int = 1
    error: Exception | None = None  # What put it out of the running.

    def take_turn(self, batch_seconds: float) -> None:
        end = time.perf_counter() + _TURN_SECONDS
        while time.perf_counter() < end or self.best == math.inf:
            seconds = self.time_calls(self.batch_size)
            if seconds < batch_seconds:
                self.batch_size *= 2
            else:
                self.best = min(self.best, seconds / self.batch_size)

    def rounds_per_turn(self, fastest_peer: float, share_seconds: float) -> int:
        if not self.is_rival or self.best == math.inf:
            return 1
        rounds = min(math.ceil(self.best / share_seconds), _MOST_ROUNDS_PER_TURN)
        hopeless = self.best > _HOPELESS_LAG * fastest_peer
        return rounds * _ROUNDS_PER_HOPELESS_TURN if hopeless else rounds


def take_turns(stopwatches: list[Stopwatch], rounds: int, pace: Pace) -> None:
    for round_index in range(rounds):
        fastest_peer = min(
            (s.best for s in stopwatches if s.is_rival), default=math.inf
        )
        for stopwatch in stopwatches:
            period = stopwatch.rounds_per_turn(fastest_peer, pace.round_share_seconds)
            if stopwatch.error or round_index % period:
                continue
            if pace.needs_idle_cores:
                _wait_for_idle_threads()
            try:
                stopwatch.take_turn(pace.batch_seconds)
            except Exception as error:
                stopwatch.error = error


def _wait_for_idle_threads() -> None:
    """Lets the last contender's workers stop spinning, and give up their cores.

    Telling them not to spin at all would slow that contender's short calls.
    """
    deadline = time.perf_counter() + _LONGEST_SPIN_SECONDS
    while _another_thread_runs() and time.perf_counter() < deadline:
        time.sleep(0.001)


def _another_thread_runs() -> bool:
    for stat in Path("/proc/self/task").glob("*/stat"):
        with suppress(OSError):  # The thread has ended.
            state = stat.read_text().rpartition(") ")[2][:1]
            if state == "R" and int(stat.parent.name) != threading.get_native_id():
                return True
    return False
