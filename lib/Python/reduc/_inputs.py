"""Views of the arrays that callers have. No library is imported to ask about one."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._core import Array, Node
from ._dlpack import view_tensor
from ._libraries import Rank, library_of
from ._results import Kind, to_result
from ._turn import Source

if TYPE_CHECKING:
    from ._lazy import Lazy

    #: On the host, the kind of results that an array asks for. Else the array itself.
    Origin = Kind | Source | Lazy

_KINDS = {Rank.TORCH: Kind.TORCH, Rank.JAX: Kind.JAX}


def libraries_of(value: object) -> frozenset[str]:
    """The top-level packages that define its class and the bases of that."""
    return _libraries_of_class(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _libraries_of_class(cls: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in cls.__mro__)


def is_masked_constant(value: object) -> bool:
    # NumPy imports numpy.ma on first use, which takes longer than importing reduc.
    return type(value).__name__ == "MaskedConstant"


def is_lazy(value: object) -> bool:
    return "dask" in libraries_of(value)


def to_leaf(value: Any) -> tuple[Node, Origin]:
    """An array or a number as a node."""
    if (leaf := Node.plain(value)) is not None:
        return leaf, Kind.NUMPY
    if is_masked_constant(value):
        return Node.missing(), Kind.NUMPY
    array, origin = to_array(value)
    return Node(array), origin


def to_out(out: Any) -> tuple[Array, Origin]:
    """A view through which a result is written."""
    if isinstance(out, np.ndarray):
        if isinstance(out, np.ma.MaskedArray) and out.mask is np.ma.nomask:
            out.mask = False
        return _view_ndarray(out)
    if (library := library_of(out)) and library.rank is not Rank.JAX:
        array, origin = to_array(out)
        if origin is Kind.TORCH or isinstance(origin, Source):
            return array, origin
    raise TypeError(
        "out must be a NumPy array, a PyTorch tensor or a mutable array on a GPU, not "
        + type(out).__name__
    )


def to_array(value: Any) -> tuple[Array, Origin]:
    if isinstance(value, np.ndarray):
        return _view_ndarray(value)
    if value is None or isinstance(value, dict):
        raise TypeError(f"expected an array or a number, not {type(value).__name__}")
    libraries = libraries_of(value)
    if "dask" in libraries:
        from ._lazy import Lazy

        lazy = Lazy(value)
        return lazy.hollow, lazy
    if "sparse" in libraries or "scipy" in libraries and hasattr(value, "nnz"):
        raise TypeError(
            f"reduc takes dense arrays, not a sparse {type(value).__name__}"
        )
    if "xarray" in libraries:
        if not hasattr(value, "ndim"):
            raise TypeError("reduc takes a DataArray, or a Dataset through .reduce()")
        return to_array(value.data)
    if "pandas" in libraries:
        return _view_pandas(value), Kind.NUMPY
    if _holds_days(value, libraries):
        days = np.asarray(value)  # They have 32 bits, and NumPy's times have 64.
        return _with_nulls(days, np.isnat(days)), Kind.NUMPY
    if hasattr(value, "__arrow_c_array__"):
        return _core.from_arrow_array(*value.__arrow_c_array__()), Kind.NUMPY
    if hasattr(value, "__arrow_c_stream__"):
        chunks = _core.from_arrow_stream(value.__arrow_c_stream__())
        whole = _copy_together(chunks, np.concatenate) if chunks[1:] else chunks[0]
        return whole, Kind.NUMPY
    if not (library := library_of(value)):
        return _view_ndarray(np.asanyarray(value))
    if (array := library.view(value)) is None:
        return view_tensor(value), _KINDS.get(library.rank, Kind.NUMPY)
    return array, Source(value, library, array.device or 0)


def dtype_of(value: Any) -> Any:
    """NumPy's, for an array of any library."""
    if is_lazy(value):
        return to_array(value)[0].dtype
    has_rows = hasattr(value, "__getitem__") and getattr(value, "shape", None) != ()
    return to_array(value[:0] if has_rows else value)[0].dtype


def in_unit(array: Array, dtype: str) -> Array:
    """A copy of a chunk's times, if the `dtype` of the first holds them all."""
    times = copy_of(array)
    given, missing = np.asarray(times), np.ma.getmaskarray(times)
    with suppress(TypeError, OverflowError):
        cast = given.astype(dtype, casting="same_kind")
        if np.all((cast.astype(given.dtype) == given) | np.isnat(given) | missing):
            return _with_nulls(cast, missing)
    raise TypeError(
        f"this chunk holds {given.dtype} that the first one's {dtype} cannot hold "
        "exactly; cast all chunks to one unit"
    )


def _holds_days(value: Any, libraries: frozenset[str]) -> bool:
    if "pyarrow" in libraries:
        return str(getattr(value, "type", "")) == "date32[day]"
    return "polars" in libraries and str(getattr(value, "dtype", "")) == "Date"


def _view_ndarray(array: Any) -> tuple[Array, Kind]:
    view = Array.from_numpy(array)
    if type(array) is np.ndarray or not isinstance(array, np.ma.MaskedArray):
        return view, Kind.NUMPY
    if (mask := np.ma.getmask(array)) is not np.ma.nomask:
        view = view.with_mask(Array.from_numpy(np.asarray(mask)))
    return view, Kind.MASKED


def _view_pandas(value: Any) -> Array:
    column = getattr(value, "array", value)
    if hasattr(type(column), "categories"):
        raise TypeError(
            "a categorical can only be the keys of groupby or by, and not an argument "
            "of jit; pass its .cat.codes, or its values with .astype"
        )
    if hasattr(column, "_mask"):
        # pandas has no public way to a nullable column's buffers.
        mask = Array.from_numpy(column._mask)
        return Array.from_numpy(column._data).with_mask(mask)
    if hasattr(getattr(column, "dtype", None), "pyarrow_dtype"):
        return to_array(column.__arrow_array__())[0]
    if value.ndim == 2 and not all(isinstance(t, np.dtype) for t in value.dtypes):
        return _copy_together(
            [_view_pandas(column) for _, column in value.items()], np.column_stack
        )
    if getattr(getattr(value, "dtype", None), "tz", None):
        return Array.from_numpy(value.to_numpy(f"datetime64[{value.dtype.unit}]"))
    return Array.from_numpy(np.asarray(value))


def _copy_together(arrays: list[Array], join: Callable[[list[Any]], Any]) -> Array:
    parts = list(map(copy_of, arrays))
    missing = join([np.ma.getmaskarray(part) for part in parts])
    return _with_nulls(join([part.data for part in parts]), missing)


def copy_of(array: Array) -> Any:
    return to_result(_core.evaluate([Node(array)])[0], Kind.MASKED)


def _with_nulls(values: Any, missing: Any) -> Array:
    view = Array.from_numpy(values)
    return view.with_validity(Array.from_numpy(~missing)) if missing.any() else view
