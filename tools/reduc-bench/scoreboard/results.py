"""What a run found, in a form that JSON keeps."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    spelling: str
    accurate: bool
    counts: bool  # Whether it may be the fastest peer.


@dataclass
class Row:
    case: str
    reduc_seconds: float | None = None
    floor_seconds: float | None = None
    peers: dict[str, Timing] = field(default_factory=dict)
    peer_errors: list[str] = field(default_factory=list)
    failure: str | None = None  # Why reduc has no time.
    peak_bytes: int | None = None  # Of all the processes of a cluster.

    @property
    def fastest_peer(self) -> str | None:
        rivals = [peer for peer, timing in self.peers.items() if timing.counts]
        return min(rivals, key=lambda peer: self.peers[peer].seconds, default=None)

    @property
    def speed_up(self) -> float | None:
        if not self.reduc_seconds or not self.fastest_peer:
            return None
        return self.peers[self.fastest_peer].seconds / self.reduc_seconds

    @property
    def share_of_floor(self) -> float | None:
        if not self.reduc_seconds or not self.floor_seconds:
            return None
        return self.floor_seconds / self.reduc_seconds


@dataclass(frozen=True)
class Footprint:
    case: str
    threads: int
    result_bytes: int
    growth_bytes: int  # Of the peak resident memory, the result included.


@dataclass
class Results:
    cores: int
    versions: dict[str, str] = field(default_factory=dict)
    suites: dict[str, list[Row]] = field(default_factory=dict)
    memory: list[Footprint] = field(default_factory=list)
    gpu: str | None = None

    @property
    def machine(self) -> str:
        return (
            f"{self.gpu} and {self.cores} cores" if self.gpu else f"{self.cores} cores"
        )

    def joined(self, later: "Results") -> "Results":
        """Where both hold a suite, the later one's stands."""
        if later.machine != self.machine:
            raise ValueError(f"one run had {self.machine}, and one {later.machine}")
        versions, suites = self.versions | later.versions, self.suites | later.suites
        memory = later.memory or self.memory
        return Results(self.cores, versions, suites, memory, self.gpu)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text())
        for rows in saved["suites"].values():
            for i, row in enumerate(rows):
                peers = {peer: Timing(**time) for peer, time in row["peers"].items()}
                rows[i] = Row(**row | {"peers": peers})
        memory = [Footprint(**footprint) for footprint in saved.get("memory", [])]
        return cls(**saved | {"memory": memory})
