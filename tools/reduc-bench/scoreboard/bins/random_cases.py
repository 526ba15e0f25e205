"""Binned cases that nobody tuned for."""

import math
from collections.abc import Sequence
from random import Random

from .cases import KEY_SPREADS, POINT_SPREADS
from .reducers import ARITHMETIC, SELECTORS

# The fewest and most values of an input.
_SIZES = {
    "tiny": (1_000, 30_000),
    "cached": (100_000, 1_000_000),
    "large": (5_000_000, 20_000_000),
}
_GPU_SIZES = _SIZES | {"large": (50_000_000, 100_000_000)}
_MOST_GROUPS = 4_000_000
_KEY_LIMITS = {"i8": 1 << 7, "i16": 1 << 15, "i32": 1 << 31, "i64": 1 << 63}


def draw_case(random: Random, sizes: Sequence[str], for_gpu: bool) -> str:
    draw = random.choice((_draw_points, _draw_groupby))
    dtype = random.choice(("f32", "f64"))
    fewest, most = (_GPU_SIZES if for_gpu else _SIZES)[random.choice(sizes)]
    return draw(random, dtype, random.randint(fewest, most))


def _draw_points(random: Random, dtype: str, rows: int) -> str:
    count = random.choice((1, 1, 1, 2))
    n = random.randint(2, 6)  # datashader takes only one in a summary.
    reducers = ",".join(_draw_point_reducer(random, n) for _ in range(count))
    # Categories multiply the bins.
    longest = 500 if "by" in reducers else 2000
    width, height = (_log_uniform(random, 50, longest) for _ in range(2))
    [spread] = random.choices(POINT_SPREADS, (3, 3, 1, 1, 1, 1))
    view = random.choice(("", "", "", f" zoom {random.randint(2, 20)}", " log"))
    return f"points {reducers} {dtype} {rows} rows {spread} {width}x{height}{view}"


def _draw_point_reducer(random: Random, n: int) -> str:
    reducer = random.choice(ARITHMETIC + SELECTORS)
    if reducer in SELECTORS:
        reducer += random.choice(("", f"_n({n})"))
        reducer = random.choice(("{}", "where({})", "where({},other)")).format(reducer)
    if random.random() < 0.15:
        return f"by({random.randint(2, 12)},{reducer})"
    return reducer


def _draw_groupby(random: Random, dtype: str, values: int) -> str:
    # Only what some peer can do.
    known = [*ARITHMETIC, *SELECTORS, "where(min)", "where(max)"]
    shape, most_groups = [values], _MOST_GROUPS
    if random.random() < 0.25:
        known.remove("count")
        row_size = _log_uniform(random, 2, values // 100)
        shape, most_groups = [values // row_size, row_size], values // row_size
    reducers = ",".join(random.sample(known, random.choice((1, 1, 1, 3))))
    size = _log_uniform(random, 2, most_groups)
    keys = random.choice([name for name, end in _KEY_LIMITS.items() if size <= end])
    [spread] = random.choices(KEY_SPREADS, (4, 1, 2, 1, 1))
    rows = "x".join(map(str, shape))
    return f"groupby {reducers} {dtype} {rows} rows {size} {keys} groups {spread}"


def _log_uniform(random: Random, least: int, most: int) -> int:
    return round(math.exp(random.uniform(math.log(least), math.log(most))))
