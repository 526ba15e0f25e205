"""The reductions that have NumPy's names, keywords and habits."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Unpack, cast

import numpy as np

from . import _core
from ._call import Axis, Call, Skipping, checked
from ._inputs import libraries_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_P = ParamSpec("_P")

_KEYWORDS = """
Beside NumPy's keywords, it takes:

skip       What is left out: "none", "missing", "nan" or "both".
min_count  A result from fewer elements is vacant.
fill       Stands for a vacant result, in place of NaN, NaT, -1 or a masked value.
"""

#: NumPy lets the other reductions take axis 0 or -1 of a scalar.
_STRICT_ON_SCALARS = ("mean", "var", "std")


def _reduce(name: str, a: Any, axis: Axis, out: Any, **options: Any) -> Any:
    libraries = libraries_of(a)
    is_dask_frame = "dask" in libraries and hasattr(type(a), "columns") and a.ndim
    labelled = is_dask_frame or not libraries.isdisjoint(("pandas", "xarray"))
    if labelled and not name.startswith("nan"):
        raise TypeError(
            f"pandas and xarray skip NaN by a rule of their own, and reduc.{name} would "
            "not. Use a nan form, as in reduc.nanmean(x) or x.reduce(reduc.nanmean, "
            "dim), or pass x.to_numpy()"
        )
    call = Call()
    x = call.operand(a)
    is_scalar = isinstance(a, int | float) or getattr(a, "ndim", None) == 0
    if is_scalar and axis in (0, -1) and name not in _STRICT_ON_SCALARS:
        axis = None
    # A matrix stays one, as it does in NumPy.
    is_matrix = isinstance(a, np.matrix) and axis is not None
    options["keepdims"] = is_matrix or options["keepdims"]

    node = _core.reduction(name, x, call.options(a, axis=axis, **options))
    result = call.result(node, out)
    return result.view(np.matrix) if is_matrix and out is None else result


def _total(
    name: str,
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **skipping: Unpack[Skipping],
) -> Any:
    return _reduce(
        name,
        a,
        axis,
        out,
        dtype=dtype,
        keepdims=keepdims,
        initial=initial,
        where=where,
        **checked(name, skipping),
    )


def _in_own_type(
    name: str,
    a: Any,
    axis: Axis = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **skipping: Unpack[Skipping],
) -> Any:
    return _total(
        name, a, axis, None, out, keepdims, initial, where, **checked(name, skipping)
    )


def _average(
    name: str,
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    weights: Any = None,
    **skipping: Unpack[Skipping],
) -> Any:
    return _reduce(
        name,
        a,
        axis,
        out,
        dtype=dtype,
        keepdims=keepdims,
        where=where,
        weights=weights,
        **checked(name, skipping),
    )


def _spread(
    name: str,
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    weights: Any = None,
    correction: float | None = None,
    **skipping: Unpack[Skipping],
) -> Any:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction are the same thing; give one of them")
    return _reduce(
        name,
        a,
        axis,
        out,
        dtype=dtype,
        ddof=correction or ddof,
        keepdims=keepdims,
        where=where,
        weights=weights,
        **checked(name, skipping),
    )


def _plain(
    name: str,
    a: Any,
    axis: Axis = None,
    out: Any = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    **skipping: Unpack[Skipping],
) -> Any:
    return _reduce(
        name, a, axis, out, keepdims=keepdims, where=where, **checked(name, skipping)
    )


def _define(
    name: str, form: Callable[Concatenate[str, _P], Any], doc: str
) -> Callable[_P, Any]:
    general = functools.partial(cast(Any, form), name)
    # This is much quicker than inspect.signature, which would slow the import.
    code = form.__code__
    parameters = code.co_varnames[2 : code.co_argcount + code.co_kwonlyargcount]
    function = _core.reduction_shortcut(general, name, parameters, code.co_argcount - 2)
    function.__wrapped__ = general
    function.__name__ = function.__qualname__ = name
    function.__module__ = "reduc"
    function.__doc__ = inspect.cleandoc(doc) + "\n" + _KEYWORDS
    return cast(Callable[_P, Any], function)


sum = _define(
    "sum",
    _total,
    """The sum, accurate along every axis. Small integers widen to 64 bits.

    >>> reduc.sum(np.ones((2, 3), np.int8), axis=0, initial=100)
    array([102, 102, 102])
    """,
)
prod = _define(
    "prod",
    _total,
    """The product. Small integers widen to 64 bits.

    >>> reduc.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    """,
)
min = _define(
    "min",
    _in_own_type,
    """The smallest element, or NaN or NaT if there is one.

    >>> reduc.min([[4, 2], [3, 5]], axis=0)
    array([3, 2])
    """,
)
max = _define(
    "max",
    _in_own_type,
    """The largest element, or NaN or NaT if there is one.

    >>> reduc.max([4, 9, 2], where=[True, False, True], fill=0)
    np.int64(4)
    """,
)
any = _define(
    "any",
    _in_own_type,
    """Whether some element is nonzero.

    >>> reduc.any([[0, 0], [0, 2]], axis=1)
    array([False,  True])
    """,
)
all = _define(
    "all",
    _in_own_type,
    """Whether every element is nonzero.

    >>> reduc.all([[1, 0], [1, 2]], axis=1)
    array([False,  True])
    """,
)
count_nonzero = _define(
    "count_nonzero",
    _in_own_type,
    """How many elements are not zero.

    >>> reduc.count_nonzero([0.0, np.nan, 2.0])
    np.int64(2)
    """,
)
mean = _define(
    "mean",
    _average,
    """The mean, by `weights` if there are any, which broadcast against `a`.

    >>> reduc.mean([1, 2, 7], weights=[3, 2, 1])
    np.float64(2.3333333333333335)
    """,
)
var = _define(
    "var",
    _spread,
    """The variance, in one pass. Its divisor is the count less `ddof`.

    >>> reduc.var(1e9 + np.array([0, 1, 2]), ddof=1)
    np.float64(1.0)
    """,
)
std = _define(
    "std",
    _spread,
    """The standard deviation: the square root of `var`.

    >>> reduc.std([[1, 5], [3, 5]], axis=0)
    array([1., 0.])
    """,
)
argmin = _define(
    "argmin",
    _plain,
    """The position of the first smallest element, or of the first NaN.

    >>> reduc.argmin([3, 1, 1])
    np.int64(1)
    """,
)
argmax = _define(
    "argmax",
    _plain,
    """The position of the first largest element, or of the first NaN.

    >>> reduc.argmax([[1, 9], [8, 2]], axis=0)
    array([1, 0])
    """,
)
logsumexp = _define(
    "logsumexp",
    _plain,
    """`log(sum(exp(a)))`, in one pass and without overflow.

    >>> reduc.logsumexp([1000.0, -np.inf])
    np.float64(1000.0)
    """,
)
nansum = _define(
    "nansum",
    _total,
    """`sum` of the elements that are not NaN.

    >>> reduc.nansum([[1, np.nan], [2, np.nan]], axis=0, min_count=1)
    array([ 3., nan])
    """,
)
nanprod = _define(
    "nanprod",
    _total,
    """`prod` of the elements that are not NaN.

    >>> reduc.nanprod([2, np.nan, 4])
    np.float64(8.0)
    """,
)
nanmin = _define(
    "nanmin",
    _in_own_type,
    """`min` of the elements that are not NaN or NaT.

    >>> reduc.nanmin([np.nan, 3, 2])
    np.float64(2.0)
    """,
)
nanmax = _define(
    "nanmax",
    _in_own_type,
    """`max` of the elements that are not NaN or NaT.

    >>> reduc.nanmax(np.array(["2020-05", "NaT"], "M8[M]"))
    np.datetime64('2020-05')
    """,
)
nanmean = _define(
    "nanmean",
    _average,
    """`mean` of the elements that are not NaN.

    >>> reduc.nanmean([[1, np.nan], [3, 4]], axis=0)
    array([2., 4.])
    """,
)
nanvar = _define(
    "nanvar",
    _spread,
    """`var` of the elements that are not NaN.

    >>> reduc.nanvar([1, np.nan, 5])
    np.float64(4.0)
    """,
)
nanstd = _define(
    "nanstd",
    _spread,
    """`std` of the elements that are not NaN.

    >>> reduc.nanstd([1, np.nan, 5])
    np.float64(2.0)
    """,
)
nanargmin = _define(
    "nanargmin",
    _plain,
    """`argmin` that skips NaN. A slice of nothing else is an error, without `fill`.

    >>> reduc.nanargmin([[np.nan, 2], [np.nan, np.nan]], axis=1, fill=-1)
    array([ 1, -1])
    """,
)
nanargmax = _define(
    "nanargmax",
    _plain,
    """`argmax` that skips NaN. A slice of nothing else is an error, without `fill`.

    >>> reduc.nanargmax([np.nan, -np.inf])
    np.int64(1)
    """,
)
