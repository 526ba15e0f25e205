"""Functions that are traced once, and fused."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Iterable
from types import MethodType
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from . import _core, _tree
from ._call import Call, is_tracing
from ._core import Node
from ._expr import Expr, to_node
from ._inputs import is_masked_constant

if TYPE_CHECKING:
    from ._lazy import Lazy
    from ._turn import Source


class _Trace(NamedTuple):
    function: _core.Function
    #: The tuples, lists and dicts that the results are returned in.
    outline: Any
    #: What it captured on a GPU, or of Dask's.
    sources: tuple[Source | Lazy, ...]

    def arrange(self, results: list[Any]) -> Any:
        if self.outline is None:
            return results[0]
        return _tree.refill(self.outline, results)


class Jitted:
    """What `jit` returns."""

    def __init__(self, function: Callable[..., Any], static: Iterable[str | int]):
        functools.update_wrapper(self, function)
        self._function = function
        self._static = _with_aliases(function, set(static))
        self._traces: dict[Hashable, _Trace] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not kwargs and (trace := self._traces.get(len(args))):
            if not trace.sources and (results := trace.function.run_plain(args)):
                return trace.arrange(results)
        if is_tracing.get() or any(
            isinstance(value, Expr) for value in (*args, *kwargs.values())
        ):
            return self._apply(args, kwargs, _to_expr)
        trace, operands, call = self._bind(args, kwargs)
        call.sources += trace.sources
        if call.sources and call.is_lazy:
            steps = functools.partial(_core.function_steps, trace.function, operands)
            return trace.arrange(call.run_lazily(steps, are_related=False))
        return trace.arrange(call.run(trace.function.run, operands))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name where that finds it, as a function is; never with its traces."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Jitted, (self._function, self._static)

    def ir(self, *args: Any, **kwargs: Any) -> str:
        """The fused program for these arguments, as reduc-opt and reduc-run take it."""
        trace, operands, _ = self._bind(args, kwargs)
        return trace.function.ir(operands)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """Each pass over memory for these arguments: loops, lanes, threads, scratch."""
        trace, operands, _ = self._bind(args, kwargs)
        return trace.function.explain(operands)

    def ptx(self, *args: Any, **kwargs: Any) -> str:
        """The GPU kernels for these arguments. Arrays on the host may stand in."""
        trace, operands, _ = self._bind(args, kwargs)
        return trace.function.ptx(operands)

    def _is_frozen(self, name: str | int, value: Any) -> bool:
        return name in self._static or value is None or is_masked_constant(value)

    def _apply(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        trace: Callable[[Any], Expr],
    ) -> Any:
        """Calls the function, on what `trace` makes of each argument but the frozen."""

        def given(name: str | int, value: Any) -> Any:
            return value if self._is_frozen(name, value) else trace(value)

        return self._function(
            *[given(index, value) for index, value in enumerate(args)],
            **{name: given(name, value) for name, value in sorted(kwargs.items())},
        )

    def _bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_Trace, list[Node], Call]:
        call, operands = Call(), []
        parts: list[Hashable] = []
        given: list[tuple[Any, Any]] = [*enumerate(args), *sorted(kwargs.items())]
        for name, value in given:
            if self._is_frozen(name, value):
                parts.append((name, _identify(name, value)))
            else:
                parts.append(name)
                operands.append(call.operand(value))
        # A call whose arguments are all positional and traced has the simplest key.
        key = len(args) if parts == list(range(len(args))) else tuple(parts)
        if key not in self._traces:
            self._traces[key] = self._trace(args, kwargs, len(operands))
        return self._traces[key], operands, call

    def _trace(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], count: int
    ) -> _Trace:
        arguments = [Node.argument(index) for index in range(count)]
        unused, call = iter(arguments), Call()
        results, outline = call.enclose(
            run_traced, lambda: self._apply(args, kwargs, lambda _: Expr(next(unused)))
        )
        return _Trace(_core.Function(results, arguments), outline, call.sources)


def run_traced(run: Callable[[], Any]) -> tuple[list[Node], Any]:
    """The leaves and the outline of what it returns, with every call deferred."""
    token = is_tracing.set(True)
    try:
        returned = run()
        results = [to_node(result) for result in _tree.leaves(returned)]
    finally:
        is_tracing.reset(token)
    return results, _tree.outline(returned)


def _to_expr(value: Any) -> Expr:
    return value if isinstance(value, Expr) else Expr(to_node(value))


def _identify(name: str | int, value: Any) -> Hashable:
    """Equality is not enough: 1, 1.0 and True trace differently, as do the zeros."""
    if is_masked_constant(value):
        return "masked"
    if not isinstance(value, Hashable):
        raise TypeError(
            f"the static argument {name!r} is a {type(value).__name__}, which is not "
            "hashable"
        )
    if isinstance(value, tuple):
        return tuple(_identify(name, item) for item in value)
    return type(value), repr(value) if isinstance(value, float | np.floating) else value


def _with_aliases(function: Callable[..., Any], static: set[str | int]) -> set[Any]:
    """Adds the position of each static name, and the name of each position."""
    if not static:
        return static
    parameters = inspect.signature(function).parameters.values()
    known: set[str | int] = set()
    for index, parameter in enumerate(parameters):
        aliases: set[str | int] = {parameter.name}
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            aliases.add(index)
        if aliases & static:
            known |= aliases
    takes_any = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters)
    if (unknown := static - known) and not takes_any:
        raise ValueError(f"the function has no argument {unknown.pop()!r} to be static")
    return known | static


_Static = str | int | Iterable[str | int]


@overload
def jit(function: Callable[..., Any], *, static: _Static = ()) -> Jitted: ...
@overload
def jit(*, static: _Static = ()) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(function: Callable[..., Any] | None = None, *, static: _Static = ()) -> Any:
    """Traces a function of arrays and numbers, and runs it with no temporaries.

    Expressions run inside the reductions that read them, and reductions over the
    same space share one pass. The function may return tuples, lists and dicts.

    Numbers that are passed are run-time values. What it captures is frozen, and so
    a captured array is copied. It is traced again for each value of the `static`
    arguments, given by name or position, such as an axis.

    >>> @reduc.jit(static="axis")
    ... def spread(x, scale, axis):
    ...     return scale * (reduc.max(x, axis) - reduc.min(x, axis))
    >>> spread(np.array([[1, 7], [4, 2]]), 10, axis=0)
    array([30, 50])
    """
    names = [static] if isinstance(static, str | int) else list(static)
    if function is None:
        return lambda function: Jitted(function, names)
    return Jitted(function, names)
