"""Traced values, and the elementwise functions."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import numpy as np

from . import _core
from ._call import Call, Deferred, dtype_name, in_unit_of
from ._core import Node

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_Function = TypeVar("_Function", bound=Callable[..., Any])


def to_node(value: Any) -> Node:
    """What a traced function may return or use: an `Expr`, an array or a number."""
    if value is None:
        raise TypeError("a traced function gave None where a value is needed")
    call = Call()
    node = call.operand(value)
    if call.sources:
        call.require_enclosed()
    return node


def apply(name: str, *operands: Any) -> Expr:
    return Expr(_core.apply(name, [to_node(operand) for operand in operands]))


def _unary(name: str) -> Callable[[Expr], Expr]:
    return lambda x: apply(name, x)


def _binary(name: str) -> Callable[[Expr, Any], Expr]:
    return lambda x, y: apply(name, x, y)


def _reflected(name: str) -> Callable[[Expr, Any], Expr]:
    return lambda x, y: apply(name, y, x)


def _reduction(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(sys.modules["reduc"], name)(*args, **kwargs)


class Expr(Deferred):
    """An array or a number inside a function that is being traced.

    It has Python's operators, and NumPy's ufuncs and reductions take it. It has no
    elements, shape or type yet, since one trace serves them all.
    """

    __slots__ = ()

    __neg__, __pos__ = _unary("negative"), _unary("positive")
    __abs__, __invert__ = _unary("absolute"), _unary("invert")
    __floor__, __ceil__ = _unary("floor"), _unary("ceil")
    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _binary("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__, __rand__ = _binary("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor"), _reflected("bitwise_xor")
    __lshift__, __rlshift__ = _binary("left_shift"), _reflected("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift"), _reflected("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]

    sum, prod = _reduction("sum"), _reduction("prod")
    min, max = _reduction("min"), _reduction("max")
    any, all = _reduction("any"), _reduction("all")
    mean, var, std = _reduction("mean"), _reduction("var"), _reduction("std")
    argmin, argmax = _reduction("argmin"), _reduction("argmax")

    def astype(self, dtype: DTypeLike) -> Expr:
        """From float to integer it saturates, and NaN gives 0."""
        return Expr(self._node.cast(dtype_name(dtype)))

    def clip(self, min: Any = None, max: Any = None) -> Expr:
        return _clip(self, min, max)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any
    ) -> Expr:
        if method != "__call__" or keywords:
            raise TypeError(
                f"reduc traces numpy.{ufunc.__name__} only as a call with no keywords"
            )
        return apply(ufunc.__name__, *operands)

    def __array_function__(
        self, function: Any, types: Any, args: Any, kwargs: dict[str, Any]
    ) -> Any:
        name, package = function.__name__, sys.modules["reduc"]
        if name == "where" and len(args) == 3:
            return ifelse(*args)
        if name not in _ALIASES and name not in package.__all__:
            raise TypeError(f"reduc cannot trace numpy.{name}")
        return (_ALIASES.get(name) or getattr(package, name))(*args, **kwargs)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a traced value is neither true nor false yet. Use reduc.ifelse(c, a, b) "
            "for `if`; &, | and ~ for `and`, `or` and `not`; and np.minimum and "
            "np.maximum for `min` and `max`"
        )

    def _has_no_elements(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "a traced value has no elements yet. Use NumPy's ufuncs on it, index or "
            "reshape arrays before the call, and name an argument such as an axis "
            "in jit's static="
        )

    __array__ = __float__ = __index__ = _has_no_elements
    __getitem__ = __iter__ = __len__ = _has_no_elements

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"a traced value has no {name!r}. One trace serves every shape and type, "
            "so work those out before the call"
        )

    def __repr__(self) -> str:
        return "<traced value>"


Call.defer = Expr


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Expr:
    lowest, highest = (
        (min if a_min is None else a_min),
        (max if a_max is None else a_max),
    )
    bounds = [None if bound is None else to_node(bound) for bound in (lowest, highest)]
    return Expr(to_node(a).clip(*bounds))


_ALIASES: dict[str, Callable[..., Any]] = {
    "amin": _reduction("min"),
    "amax": _reduction("max"),
    "astype": Expr.astype,
    "clip": _clip,
}


def _with_shortcut(general: _Function) -> _Function:
    shortcut = functools.update_wrapper(_core.ifelse_shortcut(general), general)
    return cast(_Function, shortcut)


@_with_shortcut
def ifelse(condition: Any, if_true: Any, if_false: Any, out: Any = None) -> Any:
    """Each element from `if_true` where `condition` is nonzero, else from `if_false`.

    The three broadcast together, as in `np.where`. A side that a run of elements
    never takes is not read. Inside `jit`, it fuses with the rest.

    >>> reduc.ifelse(np.array([[True], [False]]), np.arange(3), -1)
    array([[ 0,  1,  2],
           [-1, -1, -1]])
    """
    call = Call()
    sides = in_unit_of(if_false, if_true), in_unit_of(if_true, if_false)
    operands = [call.operand(x) for x in (condition, *sides)]
    return call.result(_core.apply("ifelse", operands), out)


def ismissing(x: Any) -> Any:
    """Whether each element is masked or null. NaN is not missing.

    >>> reduc.jit(lambda x: reduc.sum(reduc.ismissing(x)))(np.ma.masked_less([1, 5], 2))
    np.int64(1)
    """
    call = Call()
    return call.result(_core.apply("ismissing", [call.operand(x)]))


def position() -> Expr:
    """In what a reduction reads, the element's position in the reduced axes.

    >>> reduc.mapreduce(lambda x: x * reduc.position(), np.add, [5, 5, 5])
    np.int64(15)
    """
    return Expr(Node.position())
