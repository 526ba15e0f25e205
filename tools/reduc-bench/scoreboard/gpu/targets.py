"""What reduc aims at on a GPU."""

from statistics import geometric_mean, median

from ..results import Results, Row
from ..targets import SPEED_UP, Figure, Target, Verdict, compare
from ..traversals import TRAVERSALS, traversal_of
from .suites import NEW_KERNELS, WARM_CALLS

_SHARE = Figure("%", lambda row: row.share_of_floor)
_TIME = Figure("ms", lambda row: row.reduc_seconds, is_cost=True)
_TIME_ON_TENSORS = Figure(
    "ms",
    lambda row: time.seconds if (time := row.peers.get("reduc.torch")) else None,
    is_cost=True,
)

_DENSE, _TOP, _BINS = ("dims", "top"), ("top",), ("bins",)
_TARGETS = [
    Target("Dense: mean of the floor's speed", _DENSE, _SHARE, geometric_mean, 0.93),
    Target("Dense: least of the floor's speed", _DENSE, _SHARE, min, 0.85),
    Target("Dense: least speed-up", _DENSE, SPEED_UP, min, 0.95),
    Target("Top 3: speed-up", _TOP, SPEED_UP, min, 4),
    Target("Bins: mean speed-up", _BINS, SPEED_UP, geometric_mean, 4),
    Target("Bins: least speed-up", _BINS, SPEED_UP, min, 1),
    Target("A new kernel: median", (NEW_KERNELS,), _TIME, median, 40e-3),
    Target("A warm call on a tensor", (WARM_CALLS,), _TIME_ON_TENSORS, max, 6e-6),
]


def judge(results: Results) -> list[Verdict]:
    return compare(results, _TARGETS, _work)


def _work(suite: str, row: Row) -> str:
    if suite in (NEW_KERNELS, WARM_CALLS):
        return suite
    if traversal_of(row.case) is TRAVERSALS["bins"]:
        return "bins"
    return "top" if row.case.startswith("max_n(3)") else "dims"
