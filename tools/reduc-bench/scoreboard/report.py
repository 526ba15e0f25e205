"""The results as Markdown, padded so that it also reads well as plain text."""

import math
from collections.abc import Callable
from itertools import groupby
from statistics import geometric_mean

from .dask.targets import judge as judge_dask
from .gpu.targets import judge as judge_gpu
from .results import Footprint, Results, Row, Timing
from .targets import Verdict


def markdown(results: Results) -> str:
    parts = [_times(results)] if results.suites else []
    if verdicts := (judge_gpu if results.gpu else judge_dask)(results):
        parts.append(_targets(verdicts))
    if results.memory:
        parts.append(_memory(results.memory))
    return "\n\n".join(parts)


def progress(row: Row) -> str:
    found = f"{_milliseconds(row.reduc_seconds)} ms"
    if row.share_of_floor:
        found += f", {_percent(row.share_of_floor)} of the floor's speed"
    if row.speed_up:
        found += f", {factor(row.speed_up)} {row.fastest_peer}"
    if row.peak_bytes:
        found += f", {_megabytes(row.peak_bytes)} MB at the peak"
    if row.failure:
        found = f"FAILED: {row.failure}"
    return "\n  ".join([f"{row.case}: {found}", *row.peer_errors])


def factor(ratio: float | None) -> str:
    return f"{_number(ratio)}x" if ratio else ""


def _times(results: Results) -> str:
    versions = ", ".join(f"{name} {v}" for name, v in results.versions.items())
    lines = [
        f"{results.machine}; {versions or 'no peers'}.",
        "Times are in ms, and the speed-up is over the fastest peer.",
        "`(!)` marks a result outside the error that reduc must keep to.",
        "A time in brackets does not count: it is reduc's own, or it is Julia's",
        "where the case measures a call from Python.",
    ]
    for suite, rows in results.suites.items():
        peers = [p for p in results.versions if any(p in row.peers for row in rows)]
        header = ["Case", "reduc", "Floor", "Of floor", *peers, "Speed-up", "Peak MB"]
        lines += ["", f"## {suite}", ""]
        lines += _table(_without_blanks([header, *(_cells(r, peers) for r in rows)]))
        lines += ["", *_notes(rows)]
    return "\n".join(lines)


def _targets(verdicts: list[Verdict]) -> str:
    formats: dict[str, Callable[[float | None], str]] = {
        "%": _percent,
        "x": factor,
        "ms": lambda seconds: _milliseconds(seconds) + " ms" if seconds else "",
    }
    rows = [["Target", "Bound", "Found", "Cases", "Verdict"]]
    for verdict in verdicts:
        target = verdict.target
        figures = map(formats[target.figure.unit], (target.bound, verdict.found))
        rows.append([target.title, *figures, str(verdict.cases), verdict.word])
    return "\n".join(["## targets", "", *_table(rows)])


def _memory(footprints: list[Footprint]) -> str:
    threads = dict.fromkeys(footprint.threads for footprint in footprints)
    rows = [["Case", "Result", *(f"{n} thread{'s' * (n > 1)}" for n in threads)]]
    for (case, size), runs in groupby(footprints, lambda f: (f.case, f.result_bytes)):
        growths = (run.growth_bytes for run in runs)
        cells = (f"{growth / 1e6:.1f} ({growth / size:.2f}x)" for growth in growths)
        rows.append([f"`{case}`", f"{size / 1e6:.1f}", *cells])
    legend = "How far one call raises the peak resident memory, in MB and in results."
    return "\n".join(["## memory", "", legend, "", *_table(rows)])


def _cells(row: Row, peers: list[str]) -> list[str]:
    return [
        f"`{row.case}`",
        "FAILED" if row.failure else _milliseconds(row.reduc_seconds),
        _milliseconds(row.floor_seconds),
        _percent(row.share_of_floor),
        *(_peer_cell(row.peers.get(peer)) for peer in peers),
        factor(row.speed_up),
        _megabytes(row.peak_bytes),
    ]


def _peer_cell(timing: Timing | None) -> str:
    if not timing:
        return ""
    time = _milliseconds(timing.seconds)
    return (time if timing.counts else f"[{time}]") + (
        "" if timing.accurate else " (!)"
    )


def _notes(rows: list[Row]) -> list[str]:
    speed_ups = [(row.speed_up, row.case) for row in rows if row.speed_up]
    shares = [(row.share_of_floor, row.case) for row in rows if row.share_of_floor]
    return [
        *_summary("Speed-up", speed_ups, factor),
        *_summary("Of the floor's speed", shares, _percent),
        *(f"- `{row.case}` FAILED: {row.failure}" for row in rows if row.failure),
        *(f"- `{row.case}`: {error}" for row in rows for error in row.peer_errors),
    ]


def _summary(
    title: str, ratios: list[tuple[float, str]], show: Callable[[float], str]
) -> list[str]:
    if not ratios:
        return []
    mean = geometric_mean(ratio for ratio, _ in ratios)
    worst, case = min(ratios)
    return [
        (
            f"- {title}: geometric mean {show(mean)} (n = {len(ratios)}),"
            f" worst {show(worst)} on `{case}`"
        )
    ]


def _without_blanks(rows: list[list[str]]) -> list[list[str]]:
    """Leaves out the columns that have only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(cells) for cells in zip(*columns, strict=True)]


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: list[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return "| " + " | ".join(padded) + " |"

    return [line(cells) for cells in (rows[0], rule, *rows[1:])]


def _milliseconds(seconds: float | None) -> str:
    return _number(seconds * 1e3) if seconds else ""


def _megabytes(size: int | None) -> str:
    return _number(size / 1e6) if size else ""


def _percent(ratio: float | None) -> str:
    return f"{_number(ratio * 100)}%" if ratio else ""


def _number(value: float) -> str:
    """At least three significant digits, and never an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"
