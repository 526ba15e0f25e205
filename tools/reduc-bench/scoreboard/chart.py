"""A bar for each case's speed-up over its fastest peer, and a panel for each suite."""

from pathlib import Path
from statistics import geometric_mean

from matplotlib import rcParams
from matplotlib.figure import Figure

from .report import factor
from .results import Results

_INCHES_PER_BAR = 0.17
_FASTER_COLOUR, _SLOWER_COLOUR = "#2b7bba", "#d95f02"

# Text stays text, which keeps an SVG small, and the same results give the same file.
rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "reduc"})


def draw_chart(results: Results, path: Path) -> None:
    panels = {
        suite: bars
        for suite, rows in results.suites.items()
        if (bars := [(row, row.speed_up) for row in rows if row.speed_up])
    }
    if not panels:
        return
    heights = [len(bars) + 1 for bars in panels.values()]
    inches = _INCHES_PER_BAR * (sum(heights) + 2 * len(panels) + 3)
    figure = Figure(figsize=(8, inches), layout="constrained")
    column = figure.subplots(
        len(panels), sharex=True, squeeze=False, height_ratios=heights
    )

    for [axes], (suite, bars) in zip(column, panels.items(), strict=True):
        ratios = [ratio for _, ratio in bars]
        colours = [_FASTER_COLOUR if r >= 1 else _SLOWER_COLOUR for r in ratios]
        axes.barh(range(len(bars)), [r - 1 for r in ratios], left=1, color=colours)
        for y, (row, ratio) in enumerate(bars):
            label = f"{factor(ratio)} {row.fastest_peer}"
            axes.text(max(ratio, 1) * 1.03, y, label, va="center", size=7)
        axes.set_yticks(range(len(bars)), [row.case for row, _ in bars])
        axes.set_ylim(len(bars), -1)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        mean = factor(geometric_mean(ratios))
        axes.set_title(f"{suite}: geometric mean {mean}", loc="left", weight="bold")

    ratios = [ratio for bars in panels.values() for _, ratio in bars]
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(1, *ratios) / 1.2, max(1, *ratios) * 2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("reduc's speed-up over the fastest peer")
    figure.savefig(path, metadata={"Date": None})
