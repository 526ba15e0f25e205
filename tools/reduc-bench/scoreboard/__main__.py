"""Checks reduc's result for each case, and times it against the fastest peer.

Prints Markdown tables, and exits with status 1 if reduc gets a case wrong.
"""

import argparse
import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path

from . import dask, gpu
from .contenders import CORES, load_library
from .dask.suites import SUITES as DASK_SUITES
from .gpu.suites import SUITES as GPU_SUITES
from .measure import CPU, measure, pose
from .memory import measure_memory
from .report import markdown, progress
from .results import Results, Row
from .suites import MEMORY_CASES, SUITES
from .traversals import SIZES, TRAVERSALS, draw_cases, traversal_of

_LIBRARIES = list(dict.fromkeys(n for t in TRAVERSALS.values() for n in t.libraries))
# A GPU's bandwidth hardly drifts, and the peers' calls on Dask take seconds.
_CPU_ROUNDS, _GPU_ROUNDS, _DASK_ROUNDS = 12, 4, 3

_Suites = dict[str, list[str]]
# Each with its suite, and measured only when it is asked for.
_Rows = Iterator[tuple[str, Row]]


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    try:
        results, rows = _start(options)
    except (ImportError, OSError, ValueError) as error:
        parser.error(str(error))

    for suite, row in rows:
        results.suites.setdefault(suite, []).append(row)
        print(progress(row), file=sys.stderr, flush=True)
        if options.json:  # In case the run is cut off.
            results.save(options.json)
    if drawn := results.suites.get("random"):
        drawn.sort(key=lambda row: 0 if row.failure else row.speed_up or math.inf)
    print(markdown(results))
    if options.json:
        results.save(options.json)
    if options.chart:
        from .chart import draw_chart  # Only a chart needs matplotlib.

        draw_chart(results, options.chart)
    return int(any(row.failure for rows in results.suites.values() for row in rows))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    add = parser.add_argument
    by_mode = "{}; on a GPU, {}; on Dask, {}".format
    suites = by_mode(*map(", ".join, (SUITES, GPU_SUITES, DASK_SUITES)))
    peers = by_mode(*map(",".join, (_LIBRARIES, gpu.LIBRARIES, dask.LIBRARIES)))
    rounds = by_mode(_CPU_ROUNDS, _GPU_ROUNDS, _DASK_ROUNDS)
    add("suites", nargs="*", metavar="SUITE", help=f"{suites} (default: all)")
    add("--case", action="append", default=[], help="such as 'var f32 99x7.T dim 0'")
    add("--random", type=int, default=0, metavar="N", help="draw N cases")
    add("--draw", choices=TRAVERSALS, default="dims", help="what --random draws")
    add("--size", choices=SIZES, help="for --random (default: all; on a GPU, large)")
    add("--seed", type=int, default=0, help="for --random (default: %(default)s)")
    add("--peers", metavar="A,B", help=f"(default: {peers})")
    add("--rounds", type=int, help=f"turns for each (default: {rounds})")
    add_mode = parser.add_mutually_exclusive_group().add_argument
    add_mode("--gpu", action="store_true", help="run on the first NVIDIA GPU")
    add_mode("--dask", action="store_true", help="run on Dask's collections")
    add_mode(
        "--memory", action="store_true", help="measure reduc's memory; time nothing"
    )
    add(
        "--ahead",
        type=int,
        default=min(CORES // 2, 6),
        metavar="N",
        help="with --gpu, prepare N further cases meanwhile, each in up to 8 GiB of "
        "the host's memory (default: %(default)s)",
    )
    add(
        "--scheduler",
        choices=dask.SCHEDULERS,
        help="with --dask, only this one; a stream always has a cluster",
    )
    add(
        "--partitions",
        type=int,
        default=8,
        metavar="N",
        help="with --dask, of each frame or array (default: %(default)s)",
    )
    add("--json", type=Path, metavar="FILE", help="save the results")
    add(
        "--redraw",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="show saved results together; time nothing",
    )
    add("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    return parser


def _start(options: argparse.Namespace) -> tuple[Results, _Rows]:
    """What is known at once, and the rows to come."""
    if options.redraw:
        return reduce(Results.joined, map(Results.load, options.redraw)), iter(())
    suites = _choose_cases(options)
    if options.memory:
        runs = [run for text in chain(*suites.values()) for run in measure_memory(text)]
        return Results(CORES, memory=runs), iter(())
    if options.gpu:
        from .gpu.run import Gpu  # Only this needs CuPy.

        device = Gpu(_choose_peers(options.peers, gpu.LIBRARIES))
        rows = device.time(suites, options.rounds or _GPU_ROUNDS, options.ahead)
        return Results(CORES, device.versions, gpu=device.name), rows
    if options.dask:
        from .dask.run import prepare, time_on_dask  # Only this needs Dask.

        versions = prepare(_choose_peers(options.peers, dask.LIBRARIES), suites)
        schedulers = [options.scheduler] if options.scheduler else [*dask.SCHEDULERS]
        rounds = options.rounds or _DASK_ROUNDS
        rows = time_on_dask(suites, [*versions], rounds, schedulers, options.partitions)
        return Results(CORES, versions), rows
    versions = _load_libraries(_choose_peers(options.peers, _LIBRARIES), suites)
    rows = _time_on_cpu(suites, list(versions), options.rounds or _CPU_ROUNDS)
    return Results(CORES, versions), rows


def _choose_cases(options: argparse.Namespace) -> _Suites:
    fixed = GPU_SUITES if options.gpu else DASK_SUITES if options.dask else SUITES
    _require_known(options.suites, list(fixed))
    counts = options.rounds, options.partitions
    if 0 in counts or any(
        n and n < 0 for n in (*counts, options.random, options.ahead)
    ):
        raise ValueError(
            "--rounds, --partitions, --random and --ahead must be positive"
        )
    if options.size and not options.random:
        raise ValueError("--size needs --random")
    texts = {suite: fixed[suite] for suite in options.suites}
    if options.case:
        texts["cases"] = options.case
    if options.random:
        texts["random"] = draw_cases(
            options.draw, options.random, options.seed, options.gpu, options.size
        )
    texts = texts or ({"memory": MEMORY_CASES} if options.memory else fixed)
    for text in chain(*texts.values()):
        traversal_of(text).parse_case(text)
    return texts


def _choose_peers(option: str | None, known: Sequence[str]) -> list[str]:
    if option is None:
        return [name for name in known if name != "julia" or shutil.which("julia")]
    _require_known(names := option.split(","), known)
    return names


def _require_known(names: list[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"'{name}' is not one of {', '.join(known)}")


def _load_libraries(peers: list[str], suites: _Suites) -> dict[str, str]:
    """Gives the peers' versions. A missing library stops the run before it starts."""
    load_library("reduc")
    able = {n for text in chain(*suites.values()) for n in traversal_of(text).libraries}
    return {name: load_library(name).VERSION for name in peers if name in able}


def _time_on_cpu(suites: _Suites, peers: list[str], rounds: int) -> _Rows:
    for suite, texts in suites.items():
        for text in texts:
            able = [peer for peer in peers if peer in traversal_of(text).libraries]
            yield suite, measure(pose(text), CPU, able, rounds)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
