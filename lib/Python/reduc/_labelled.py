"""Binned results as xarray objects."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from . import _tree
from ._categories import to_list
from ._core import Node
from ._frames import name_of
from ._inputs import libraries_of
from ._reduce import Scan
from ._results import Kind, to_result
from ._table import Keys


class Pixels(NamedTuple):
    """One axis of a canvas."""

    coordinates: Any
    length: int
    ends: tuple[float, float]
    is_log: bool


class _Dim(NamedTuple):
    name: Hashable
    length: int
    labels: Any = None


#: From the extents of a result, but for `n`, and its category dims, to all those dims.
_Layout = Callable[[tuple[int, ...], list[_Dim]], list[_Dim]]


def label_pixels(scan: Scan, nodes: list[Node], x: Pixels, y: Pixels) -> Any:
    arrays = _evaluate(scan, nodes)
    canvas = []
    for axis, default in (y, "y"), (x, "x"):
        centres = pixel_centres(axis.ends, axis.length, axis.is_log)
        canvas.append(_Dim(name_of(axis.coordinates) or default, axis.length, centres))
    attrs = {"x_range": x.ends, "y_range": y.ends}
    return _label(scan, arrays, lambda _, categories: canvas + categories, attrs)


def label_groups(scan: Scan, nodes: list[Node], groups: Keys) -> Any:
    arrays = _evaluate(scan, nodes)
    bins = _dim_of(groups, "group")

    def layout(shape: tuple[int, ...], categories: list[_Dim]) -> list[_Dim]:
        binned = [bins, *categories]
        num_kept = len(shape) - len(binned)
        rank = num_kept + len(scan.dims or [0])
        start = min(dim % rank for dim in scan.dims or [0])
        before, after = range(start), range(start - num_kept, 0)

        def kept(index: int) -> _Dim:
            if len(scan.dim_names) >= rank:
                return _Dim(scan.dim_names[index], shape[index])
            return _Dim(f"dim_{index % len(shape)}", shape[index])

        return [*map(kept, before), *binned, *map(kept, after)]

    return _label(scan, arrays, layout, {})


def _evaluate(scan: Scan, nodes: list[Node]) -> list[Any]:
    if scan.is_traced:
        raise TypeError("a traced call cannot be labelled")
    if not scan.is_lazy:
        return [_unmasked(to_result(array, Kind.NUMPY)) for array in scan.fetch(nodes)]
    from ._lazy import compute_with_labels

    arrays = [
        x.map_blocks(_filled, meta=x._meta.data) if np.ma.isMaskedArray(x._meta) else x
        for x in scan.results(nodes)
    ]
    # Coordinates cannot be lazy, and these come from the same pass as the results.
    keys = scan.open_keys()
    return compute_with_labels(arrays, keys) if keys else arrays


def _filled(chunk: Any) -> Any:
    """What xarray makes of a masked array in memory."""
    return xr.DataArray(_unmasked(chunk)).data


def _unmasked(result: Any) -> Any:
    """xarray would turn masked integers into floats, and round the large ones."""
    if result.dtype.kind not in "biu":
        return result
    if np.ma.is_masked(result):
        raise ValueError("an integer is missing, which xarray cannot show; give a fill")
    return np.asarray(result)


def pixel_centres(ends: tuple[float, ...], pixels: int, is_log: bool) -> Any:
    """To the bit as datashader's axes give them."""
    lo, hi = map(math.log10, ends) if is_log else ends
    scale = pixels / (hi - lo)
    centres = (np.arange(pixels) + 0.5 + lo * scale) / scale
    # Unlike `**`, this calls the C library, as Numba does.
    return np.float_power(10, centres) if is_log else centres


def _dim_of(keys: Keys, default: str) -> _Dim:
    if (lazy := getattr(keys.values, "lazy", None)) and lazy.is_open:
        size = len(lazy.labels) if lazy.size is None else lazy.size
        keys = keys._replace(size=size, categories=lazy.labels)
    size = int(keys.size)
    labels = np.arange(size) if keys.categories is None else keys.categories[:size]
    if len(labels) < size:
        raise ValueError(f"{len(labels)} categories cannot label {size} bins")
    if not libraries_of(labels).isdisjoint({"polars", "pyarrow"}):
        labels = to_list(labels)
    return _Dim(keys.name or default, size, labels)


def _label(
    scan: Scan, arrays: list[Any], layout: _Layout, attrs: dict[str, Any]
) -> Any:
    names = _Names(scan.outline)
    results = []
    makers = [bound for bound in scan.bound for _ in _tree.leaves(bound.outline)]
    for array, bound in zip(arrays, makers):
        ranks = [_Dim("n", array.shape[-1])] if bound.has_n else []
        categories = [_dim_of(codes, "category") for codes in bound.codes]
        dims = layout(array.shape[: array.ndim - len(ranks)], categories) + ranks
        named = names.assign(dims)
        coords = {
            name: dim.labels for name, dim in named.items() if dim.labels is not None
        }
        results.append(xr.DataArray(array, coords, list(named), attrs=attrs))
        results[-1].name = None  # xarray takes that of a Dask array.
    return _with_datasets(_tree.refill(scan.outline, results), attrs)


class _Names:
    """Keeps different dims apart, and from a Dataset's variables: n, n_2, n_3."""

    def __init__(self, outline: Any) -> None:
        variables = outline if isinstance(outline, dict) else ()
        self._owners: dict[Hashable, _Dim | None] = dict.fromkeys(variables)

    def assign(self, dims: list[_Dim]) -> dict[Hashable, _Dim]:
        named: dict[Hashable, _Dim] = {}
        for dim in dims:
            name, number = dim.name, 1
            while name in named or not _is_same(
                self._owners.setdefault(name, dim), dim
            ):
                number += 1
                name = f"{dim.name}_{number}"
            named[name] = dim
        return named


def _is_same(a: _Dim | None, b: _Dim) -> bool:
    if a is None or a.length != b.length:
        return False
    return a.labels is b.labels or np.array_equal(a.labels, b.labels)


def _with_datasets(tree: Any, attrs: dict[str, Any]) -> Any:
    """Makes a Dataset of each dict that holds only DataArrays."""
    if isinstance(tree, tuple | list):
        return _tree.rebuild(tree, [_with_datasets(branch, attrs) for branch in tree])
    if not isinstance(tree, dict):
        return tree
    if all(isinstance(branch, xr.DataArray) for branch in tree.values()):
        return xr.Dataset(tree, attrs=attrs)
    return {key: _with_datasets(branch, attrs) for key, branch in tree.items()}
