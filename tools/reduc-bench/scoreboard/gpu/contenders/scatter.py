"""Binned reducers as one writes them from a scatter, once for all three peers.

Each scatter is an atomic update for each row. A selector takes one for the best value
and one for the earliest row that has it, and an `_n` form repeats that n times.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from ...bins.cases import BinnedCase, Canvas
from ...bins.reducers import SELECTORS, Reducer
from ...contenders import Contender, compiled

_AFTER_ANY_ROW = 2**31 - 1


class Scatterer(ABC):
    xp: Any  # The library's counterpart of the `numpy` module.

    def __init__(self, case: BinnedCase) -> None:
        self.case = case

    @abstractmethod
    def scatter(
        self, how: str, start: float, size: int, keys: Any, terms: Any, taken: Any
    ) -> Any:
        """Each bin's "add", "min" or "max" of the terms that are taken."""

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype)

    def row_numbers(self, column: Any) -> Any:
        return self.xp.arange(len(column), dtype=self.xp.int32)

    def contenders(
        self, columns: dict[str, Any], compiler: Callable[[Any], Any] = lambda f: f
    ) -> list[Contender]:
        if len(self.case.shape) > 1:
            return []
        name = type(self).__name__.strip("_")
        spelling = f"{name}({', '.join(f'{c}={c}' for c in columns)})"
        return [compiled(spelling, {name: self.reduce, **columns}, columns, compiler)]

    def reduce(self, **columns: Any) -> tuple[Any, ...]:
        if isinstance(self.case.bins, Canvas):
            keys, taken = self.locate(columns["x"], columns["y"])
        else:
            keys, taken = columns["keys"], columns["keys"] >= 0
        return tuple(self._reduce(r, keys, taken, columns) for r in self.case.reducers)

    def locate(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Each point's nearest pixel, and whether it is in range."""
        canvas = self.case.bins
        assert isinstance(canvas, Canvas)
        column, is_in_x = self._pixels(x, canvas.width, canvas)
        row, is_in_y = self._pixels(y, canvas.height, canvas)
        return row * canvas.width + column, is_in_x & is_in_y

    def _pixels(self, coordinates: Any, count: int, canvas: Canvas) -> tuple[Any, Any]:
        xp, (lo, hi) = self.xp, canvas.range
        wide = self.cast(coordinates, xp.float64)
        mapped = xp.log10(wide) if canvas.scale == "log" else wide
        pixels = self.cast(mapped * (count / (2 * canvas.reach)) + count / 2, xp.int32)
        return xp.clip(pixels, 0, count - 1), (wide >= lo) & (wide <= hi)

    def _reduce(
        self, reducer: Reducer, keys: Any, taken: Any, columns: dict[str, Any]
    ) -> Any:
        shape = self.case.bins.shape
        if reducer.categories:
            keys = self.cast(keys, self.xp.int32) * reducer.categories
            keys, shape = keys + columns[reducer.codes], (*shape, reducer.categories)
        if reducer.name != "count":
            taken = taken & (columns["v"] == columns["v"])
        method = self._select if reducer.name in SELECTORS else self._arithmetic
        bins = method(reducer, math.prod(shape), keys, taken, columns)
        return bins.reshape((*shape, reducer.n) if reducer.n else shape)

    def _arithmetic(
        self,
        reducer: Reducer,
        size: int,
        keys: Any,
        taken: Any,
        columns: dict[str, Any],
    ) -> Any:
        def total(terms: Any, dtype: Any = self.xp.float64) -> Any:
            return self.scatter("add", 0, size, keys, self.cast(terms, dtype), taken)

        if reducer.name == "sum":
            return total(columns["v"])
        count = total(taken, self.xp.int32)
        if reducer.name == "count":
            return count
        mean = total(columns["v"]) / count
        if reducer.name == "mean":
            return mean
        variance = total((columns["v"] - mean[keys]) ** 2) / count
        return variance if reducer.name == "var" else self.xp.sqrt(variance)

    def _select(
        self,
        reducer: Reducer,
        size: int,
        keys: Any,
        taken: Any,
        columns: dict[str, Any],
    ) -> Any:
        xp, v = self.xp, columns["v"]
        worst = math.inf if reducer.name == "min" else -math.inf
        if (
            reducer.name in ("min", "max")
            and reducer.gives == "value"
            and not reducer.n
        ):
            best = self.scatter(reducer.name, worst, size, keys, v, taken)
            return xp.where(best == worst, math.nan, best)

        how, no_row = ("max", -1) if reducer.name == "last" else ("min", _AFTER_ANY_ROW)
        rows = self.row_numbers(v)
        places: list[Any] = []
        for _ in range(reducer.n or 1):
            if places:
                taken = taken & (rows != places[-1][keys])
            tied = taken
            if reducer.name in ("min", "max"):
                best = self.scatter(reducer.name, worst, size, keys, v, taken)
                tied = taken & (v == best[keys])
            places.append(self.scatter(how, no_row, size, keys, rows, tied))

        picks = xp.stack(places, -1)
        picks = xp.where(picks == no_row, -1, picks)
        if reducer.gives == "position":
            return picks
        source = columns["other" if reducer.gives == "other" else "v"]
        return xp.where(picks < 0, math.nan, source[picks])


def only_adds(case: BinnedCase) -> bool:
    return not any(reducer.name in SELECTORS for reducer in case.reducers)
