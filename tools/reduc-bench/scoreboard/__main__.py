"""Checks reduc's result for each case, and times it against the fastest peer.

Prints Markdown tables, and exits with status 1 if reduc gets a case wrong.
"""

import argparse
import math
import shutil
import sys
from functools import reduce
from itertools import chain
from pathlib import Path

from .contenders import CORES, load_library
from .measure import measure
from .memory import measure_memory
from .report import markdown, progress
from .results import Results, Row
from .suites import MEMORY_CASES, SUITES
from .traversals import TRAVERSALS, draw_cases, traversal_of

_LIBRARIES = list(dict.fromkeys(n for t in TRAVERSALS.values() for n in t.libraries))


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    try:
        saved = [Results.load(path) for path in options.redraw]
        results = reduce(Results.joined, saved) if saved else Results(CORES)
        suites = {} if saved else _choose_cases(options)
        if suites and not options.memory:
            results.versions = _load_libraries(options.peers, suites)
    except (ImportError, OSError, ValueError) as error:
        parser.error(str(error))

    for suite, cases in suites.items():
        if options.memory:
            results.memory += [run for case in cases for run in measure_memory(case)]
        else:
            results.suites[suite] = _time(cases, list(results.versions), options.rounds)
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
    peers = ",".join(
        name for name in _LIBRARIES if name != "julia" or shutil.which("julia")
    )
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    add = parser.add_argument
    add(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)"
    )
    add("--case", action="append", default=[], help="such as 'var f32 99x7.T dim 0'")
    add("--random", type=int, default=0, metavar="N", help="draw N cases")
    add("--draw", choices=TRAVERSALS, default="dims", help="what --random draws")
    add("--seed", type=int, default=0, help="for --random (default: %(default)s)")
    add("--peers", default=peers, metavar="A,B", help="(default: %(default)s)")
    add("--rounds", type=int, default=12, help="turns for each (default: %(default)s)")
    add("--memory", action="store_true", help="measure reduc's memory; time nothing")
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


def _choose_cases(options: argparse.Namespace) -> dict[str, list[str]]:
    _require_known(options.suites, list(SUITES))
    if options.rounds < 1 or options.random < 0:
        raise ValueError("--rounds and --random must be positive")
    texts = {suite: SUITES[suite] for suite in options.suites}
    if options.case:
        texts["cases"] = options.case
    if options.random:
        texts["random"] = draw_cases(options.draw, options.random, options.seed)
    texts = texts or ({"memory": MEMORY_CASES} if options.memory else SUITES)
    for text in chain(*texts.values()):
        traversal_of(text).parse_case(text)
    return texts


def _load_libraries(peers: str, suites: dict[str, list[str]]) -> dict[str, str]:
    """Gives the peers' versions. A missing library stops the run before it starts."""
    load_library("reduc")
    names = peers.split(",")
    _require_known(names, _LIBRARIES)
    able = {n for text in chain(*suites.values()) for n in traversal_of(text).libraries}
    return {name: load_library(name).VERSION for name in names if name in able}


def _require_known(names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"'{name}' is not one of {', '.join(known)}")


def _time(cases: list[str], libraries: list[str], rounds: int) -> list[Row]:
    rows = []
    for case in cases:
        rows.append(measure(case, libraries, rounds))
        print(progress(rows[-1]), file=sys.stderr, flush=True)
    return rows


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
