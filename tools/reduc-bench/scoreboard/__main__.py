"""Checks reduc's result for each case, and times it against the fastest peer.

Prints Markdown tables, and exits with status 1 if reduc gets a case wrong.
"""

import argparse
import math
import os
import shutil
import sys
from pathlib import Path

from .cases import Case, parse_case
from .measure import PEERS, load_library, measure
from .random_cases import draw_cases
from .report import markdown, progress
from .results import Results
from .suites import SUITES


def main(argv: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    try:
        saved = Results.load(options.redraw) if options.redraw else None
        suites = {} if saved else _choose_cases(options)
        versions = {} if saved else _load_libraries(options.peers)
    except (ImportError, OSError, ValueError) as error:
        parser.error(str(error))

    results = saved or _run(suites, versions, options.rounds)
    print(markdown(results))
    if options.json:
        results.save(options.json)
    if options.chart:
        from .chart import draw_chart  # Only a chart needs matplotlib.

        draw_chart(results, options.chart)
    return int(any(row.failure for rows in results.suites.values() for row in rows))


def _parser() -> argparse.ArgumentParser:
    peers = ",".join(peer for peer in PEERS if peer != "julia" or shutil.which("julia"))
    parser = argparse.ArgumentParser(prog="scoreboard", description=__doc__)
    add = parser.add_argument
    add(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)"
    )
    add("--case", action="append", default=[], help="such as 'var f32 99x7.T dim 0'")
    add("--random", type=int, default=0, metavar="N", help="draw N cases")
    add("--seed", type=int, default=0, help="for --random (default: %(default)s)")
    add("--peers", default=peers, metavar="A,B", help="(default: %(default)s)")
    add("--rounds", type=int, default=12, help="turns for each (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="save the results")
    add("--redraw", type=Path, metavar="FILE", help="show saved results; time nothing")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    return parser


def _choose_cases(options: argparse.Namespace) -> dict[str, list[Case]]:
    _require_known(options.suites, list(SUITES))
    if options.rounds < 1 or options.random < 0:
        raise ValueError("--rounds and --random must be positive")
    texts = {suite: SUITES[suite] for suite in options.suites}
    if options.case:
        texts["cases"] = options.case
    if options.random:
        texts["random"] = draw_cases(options.random, options.seed)
    return {suite: list(map(parse_case, t)) for suite, t in (texts or SUITES).items()}


def _load_libraries(peers: str) -> dict[str, str]:
    """Gives the peers' versions. A missing library stops the run before it starts."""
    load_library("reduc")
    names = peers.split(",")
    _require_known(names, list(PEERS))
    return {name: load_library(name).VERSION for name in names}


def _require_known(names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"'{name}' is not one of {', '.join(known)}")


def _run(
    suites: dict[str, list[Case]], versions: dict[str, str], rounds: int
) -> Results:
    results = Results(len(os.sched_getaffinity(0)), versions, {})
    for suite, cases in suites.items():
        rows = results.suites[suite] = []
        for case in cases:
            rows.append(measure(case, list(versions), rounds))
            print(progress(rows[-1]), file=sys.stderr, flush=True)
        if suite == "random":
            rows.sort(key=lambda row: 0 if row.failure else row.speed_up or math.inf)
    return results


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
