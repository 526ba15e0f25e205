"""Views of the arrays that callers have. No library is imported to ask about one."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from . import _core
from ._core import Array, Node
from ._results import Kind, to_result

_DLPACK_CPU = 1


def libraries_of(value: object) -> frozenset[str]:
    """The top-level packages that define its class and the bases of that."""
    return _libraries_of_class(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _libraries_of_class(cls: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in cls.__mro__)


def is_masked_constant(value: object) -> bool:
    # NumPy imports numpy.ma on first use, which takes longer than importing reduc.
    return type(value).__name__ == "MaskedConstant"


def refuse_dask(value: object) -> None:
    if not libraries_of(value).isdisjoint({"dask", "dask_expr"}):
        raise TypeError("reduc does not take Dask collections; call .compute() first")


def to_leaf(value: Any) -> tuple[Node, Kind]:
    """An array or a number as a node, and the kind of results that it asks for."""
    if (leaf := Node.plain(value)) is not None:
        return leaf, Kind.NUMPY
    if is_masked_constant(value):
        return Node.missing(), Kind.NUMPY
    array, kind = to_array(value)
    return Node(array), kind


def to_out(out: Any) -> Array:
    """A view through which a result is written."""
    if "torch" in libraries_of(out):
        return _core.writable_from_dlpack(_export(out))
    if not isinstance(out, np.ndarray):
        raise TypeError(
            f"out must be a NumPy array or a PyTorch tensor, not {type(out).__name__}"
        )
    if isinstance(out, np.ma.MaskedArray) and out.mask is np.ma.nomask:
        out.mask = False
    return _view_ndarray(out)[0]


def to_array(value: Any) -> tuple[Array, Kind]:
    if isinstance(value, np.ndarray):
        return _view_ndarray(value)
    if value is None or isinstance(value, dict):
        raise TypeError(f"expected an array or a number, not {type(value).__name__}")
    refuse_dask(value)
    libraries = libraries_of(value)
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
    if hasattr(value, "__dlpack__"):
        kind = (
            Kind.TORCH
            if "torch" in libraries
            else Kind.JAX
            if "jaxlib" in libraries
            else Kind.NUMPY
        )
        return _core.from_dlpack(_export(value)), kind
    return _view_ndarray(np.asanyarray(value))


def dtype_of(value: Any) -> Any:
    """NumPy's, for an array of any library."""
    is_scalar = getattr(value, "shape", None) == ()
    return to_array(value if is_scalar else value[:0])[0].to_numpy().dtype


def in_unit(array: Array, dtype: str) -> Array:
    """A copy of a chunk's times, if the `dtype` of the first holds them all."""
    times = _copy(array)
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


def _export(tensor: Any) -> object:
    if "sparse" in str(getattr(tensor, "layout", "")):
        raise TypeError("reduc takes dense arrays, not a sparse tensor")
    if tensor.__dlpack_device__()[0] != _DLPACK_CPU:
        raise TypeError(f"reduc runs on the CPU, but this array is on {tensor.device}")
    # PyTorch negates some views lazily, which DLPack has no way to say.
    if hasattr(tensor, "resolve_neg"):
        tensor = tensor.resolve_neg()
    try:
        # Only this version of the protocol can describe a read-only tensor.
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        return tensor.__dlpack__()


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
    parts = list(map(_copy, arrays))
    missing = join([np.ma.getmaskarray(part) for part in parts])
    return _with_nulls(join([part.data for part in parts]), missing)


def _copy(array: Array) -> Any:
    return to_result(_core.evaluate([Node(array)])[0], Kind.MASKED)


def _with_nulls(values: Any, missing: Any) -> Array:
    view = Array.from_numpy(values)
    return view.with_validity(Array.from_numpy(~missing)) if missing.any() else view
