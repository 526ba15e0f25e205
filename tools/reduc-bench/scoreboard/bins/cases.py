"""A case is some reducers, their rows and the bins. Its text says it all.

    points count clustered
    points where(max,other) f64 10000 rows uniform 4096x4096 zoom 10 log
    groupby count,mean f32 20000000 rows 1000 groups
    groupby mean f32 480x180x360 rows 12 i8 groups cyclic

Unless it says otherwise, `points` takes 20000000 rows of f32 onto 900x600 pixels, and
`groupby` takes uniform keys of i64. Those run along dim 0 of the values.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import DTYPES
from .reducers import Reducer, parse_reducers

# How the rows fall into bins. `hot` puts all into one bin, and `skewed` nine in ten.
# `clustered` and `tight` are normal, over about a tenth and a hundredth of each axis.
POINT_SPREADS = ("uniform", "clustered", "tight", "sorted", "hot", "skewed")
KEY_SPREADS = ("uniform", "cyclic", "sorted", "hot", "skewed")
# Points lie within this far of the origin, or their logarithms do.
REACH = 4.0

_COUNT = r"[1-9]\d*"
_POINTS = re.compile(
    rf"points (?P<reducers>\S+)(?: (?P<dtype>\w+) (?P<rows>{_COUNT}) rows)?"
    rf" (?P<spread>[a-z]+)(?: (?P<width>{_COUNT})x(?P<height>{_COUNT}))?"
    rf"(?: zoom (?P<zoom>{_COUNT}))?(?P<log> log)?"
)
_GROUPBY = re.compile(
    rf"groupby (?P<reducers>\S+) (?P<dtype>\w+) (?P<rows>{_COUNT}(?:x{_COUNT})*) rows"
    rf" (?P<size>{_COUNT})(?: (?P<key_dtype>\w+))? groups(?: (?P<spread>[a-z]+))?"
)


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    zoom: int
    scale: str  # "linear" or "log"

    @property
    def reach(self) -> float:
        return REACH / self.zoom

    @property
    def range(self) -> tuple[float, float]:
        """The same for both axes."""
        lo, hi = -self.reach, self.reach
        return (10**lo, 10**hi) if self.scale == "log" else (lo, hi)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.height, self.width


@dataclass(frozen=True)
class Groups:
    size: int
    key_dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)


@dataclass(frozen=True)
class BinnedCase:
    reducers: tuple[Reducer, ...]
    dtype: np.dtype[Any]
    shape: tuple[int, ...]  # Of the values, whose rows run along dim 0.
    spread: str
    bins: Canvas | Groups


def parse_case(text: str) -> BinnedCase:
    """Raises a ValueError that says what is wrong with the text."""
    parts = _POINTS.fullmatch(text) or _GROUPBY.fullmatch(text)
    if not parts:
        raise ValueError(
            "expected a case such as 'points mean f32 1000 rows uniform 90x60' or "
            "'groupby max f64 1000 rows 10 groups sorted'"
        )
    is_points = parts.re is _POINTS
    spreads = POINT_SPREADS if is_points else KEY_SPREADS
    case = BinnedCase(
        parse_reducers(parts["reducers"]),
        DTYPES[_one_of(parts["dtype"], ("f32", "f64"))],
        tuple(map(int, (parts["rows"] or "20000000").split("x"))),
        _one_of(parts["spread"], spreads),
        _canvas(parts) if is_points else _groups(parts),
    )
    if len(case.shape) > 1 and any(r.name == "count" for r in case.reducers):
        raise ValueError("count reads no values, so it takes rows of one dim")
    return case


def _canvas(parts: re.Match[str]) -> Canvas:
    width, height = int(parts["width"] or 900), int(parts["height"] or 600)
    scale = "log" if parts["log"] else "linear"
    return Canvas(width, height, int(parts["zoom"] or 1), scale)


def _groups(parts: re.Match[str]) -> Groups:
    size = int(parts["size"])
    key_dtype = DTYPES[_one_of(parts["key_dtype"], ("i64", "i32", "i16", "i8"))]
    if size - 1 > np.iinfo(key_dtype).max:
        raise ValueError(f"{key_dtype} cannot number {size} groups")
    return Groups(size, key_dtype)


def _one_of(word: str | None, known: tuple[str, ...]) -> str:
    """The first is the default."""
    if word and word not in known:
        raise ValueError(f"'{word}' is not one of {', '.join(known)}")
    return word or known[0]
