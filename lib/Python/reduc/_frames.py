"""The columns of dicts, and of pandas, Polars, Dask and Arrow tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._call import Deferred
from ._inputs import is_lazy, libraries_of

#: The libraries whose columns may be chunked or categorical.
FRAME_LIBRARIES = frozenset({"pandas", "polars", "pyarrow"})

_MAX_NAMES_LISTED = 30


def column_named(name: str, frame: Any) -> Any:
    if frame is None:
        raise TypeError(f"{name!r} names a column, but the call has no data=")
    if isinstance(frame, Deferred):
        return frame._column(name)
    names = _names_of(frame)
    if name not in names:
        listed = [repr(known) for known in names]
        if len(listed) > _MAX_NAMES_LISTED:
            listed[_MAX_NAMES_LISTED:] = ["..."]
        raise KeyError(f"there is no column {name!r} among [{', '.join(listed)}]")
    if isinstance(names, list) and names.count(name) > 1:
        raise ValueError(f"there are several columns named {name!r}")
    return frame[name]


def _names_of(frame: Any) -> Any:
    if isinstance(frame, Mapping):
        return frame
    if is_lazy(frame) and hasattr(frame, "_meta"):
        frame = frame._meta
    libraries, cls = libraries_of(frame), type(frame)
    if "polars" in libraries and hasattr(cls, "collect"):
        raise TypeError("reduc does not take a LazyFrame; call .collect() first")
    if "pyarrow" in libraries and hasattr(cls, "column_names"):
        return frame.column_names
    if "polars" in libraries and hasattr(cls, "columns"):
        return frame.columns
    if "pandas" in libraries and hasattr(cls, "columns"):
        return frame.columns if frame.columns.is_unique else list(frame.columns)
    raise TypeError(
        "columns are named in a dict, a pandas, Polars or Dask frame, or an Arrow table, "
        f"not in a {cls.__name__}"
    )


def name_of(column: Any) -> str | None:
    """Of a column, or of the name that stands for one."""
    if is_lazy(column) and hasattr(type(column), "chunks"):
        return None  # That of a Dask array is a key in its graph.
    name = column if isinstance(column, str) else getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def chunks_of(column: Any) -> list[Any]:
    """At least one array, each of which is in one piece and is sliced by position."""
    libraries = libraries_of(column)
    if "pandas" in libraries and getattr(column, "ndim", None) == 1:
        if isinstance(column.dtype, np.dtype):
            return [column.to_numpy()]
        array = getattr(column, "array", column)
        is_arrow = hasattr(array.dtype, "pyarrow_dtype")
        return chunks_of(array.__arrow_array__()) if is_arrow else [array]
    if "pyarrow" in libraries and hasattr(column, "chunks"):
        return column.chunks or [column.combine_chunks()]
    if "polars" in libraries and hasattr(column, "get_chunks"):
        return column.get_chunks() or [column]
    return [np.asanyarray(column) if isinstance(column, list | tuple) else column]


def has_nulls(chunk: Any) -> bool:
    """Whether it has a validity bitmap, which other chunks of its column may lack."""
    count = getattr(chunk, "null_count", 0)
    return bool(count() if callable(count) else count)


def may_have_nulls(chunk: Any) -> bool:
    """Whether arrays of its class and type can have missing elements."""
    if type(chunk) is np.ndarray:
        return False
    if "pandas" in libraries_of(chunk) and hasattr(type(chunk), "columns"):
        return not all(isinstance(dtype, np.dtype) for dtype in chunk.dtypes)
    return any(hasattr(chunk, x) for x in ("_mask", "null_count", "__arrow_c_array__"))
