"""One call of the API, from its arguments to its results."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypedDict, TypeVar

import numpy as np

from . import _core
from ._core import Array, Node, Queue
from ._device_array import DeviceArray
from ._inputs import dtype_of, is_lazy, libraries_of, to_leaf, to_out
from ._results import Kind, to_result
from ._turn import Source, Turn

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._inputs import Origin
    from ._lazy import Lazy

Axis = SupportsIndex | Sequence[SupportsIndex] | None
Order = Literal["commutative", "associative", "fold"]
_T = TypeVar("_T")


#: Whether `jit` is running a function on traced values.
is_tracing = ContextVar("is_tracing", default=False)
#: The call whose function is running, and so reads the arrays which that captures.
_enclosing: ContextVar[Call | None] = ContextVar("enclosing", default=None)


class Skipping(TypedDict, total=False):
    """The keywords that every reduction takes."""

    skip: Literal["none", "missing", "nan", "both"]
    min_count: int
    fill: Any


def checked(function: str, keywords: Mapping[str, Any], allowed: Any = Skipping) -> Any:
    """`keywords`, if the TypedDict `allowed` has them all."""
    for keyword in keywords:
        if keyword not in allowed.__optional_keys__:
            raise TypeError(
                f"{function}() got an unexpected keyword argument {keyword!r}"
            )
    return keywords


class Deferred:
    """A value in a graph, which a call takes in place of an array."""

    __slots__ = ("_node",)

    def __init__(self, node: Node) -> None:
        self._node = node

    def _as_keys(self) -> Deferred:
        """What stands for it where a categorical means its codes."""
        return self

    def _column(self, name: str) -> Deferred:
        raise TypeError(
            f"a traced array has no column {name!r}. Pass the columns as arguments"
        )


class Resolved:
    """An array that is in a graph already, though it is not being traced."""

    __slots__ = ("_chunk", "lazy", "node")

    def __init__(self, node: Node, chunk: Any, lazy: Lazy | None = None) -> None:
        self.node, self._chunk, self.lazy = node, chunk, lazy

    @property
    def dtype(self) -> Any:
        return dtype_of(self._chunk)


def dtype_name(dtype: DTypeLike) -> str:
    if dtype == "bfloat16" or type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return np.dtype(dtype).name


class Call:
    """Computes its results at once, unless one of its operands is traced or lazy."""

    __slots__ = ("dim_names", "is_traced", "kind", "sources")

    #: What a traced call gives its results as.
    defer: type[Deferred]

    def __init__(self) -> None:
        # What is called during a trace may have captured traced values.
        self.is_traced = is_tracing.get()
        self.dim_names: tuple[Hashable, ...] = ()
        self.kind = Kind.NUMPY
        #: Its operands that are on a GPU, or are Dask's.
        self.sources: tuple[Source | Lazy, ...] = ()

    @property
    def is_lazy(self) -> bool:
        return not all(isinstance(source, Source) for source in self.sources)

    def include(self, other: Call) -> None:
        self.is_traced |= other.is_traced
        if other.dim_names:
            self._line_up(other.dim_names)
        self.kind = max(self.kind, other.kind)
        for source in other.sources:
            self._note(source)

    def enclose(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """Runs a user's function, whose captured arrays are operands too."""
        token = _enclosing.set(self)
        try:
            return function(*arguments)
        finally:
            _enclosing.reset(token)
            for source in self.sources:  # It may be enclosed in its turn.
                self._note(source)

    def operand(self, value: Any) -> Node:
        if isinstance(value, Deferred):
            self.is_traced = True
            return value._node
        if type(value) is not np.ndarray:
            if type(value) is Resolved:
                if value.lazy:
                    self._note(value.lazy)
                return value.node
            if "xarray" in libraries_of(value):
                self._line_up(tuple(value.dims))
        node, origin = to_leaf(value)
        if is_tracing.get() and isinstance(origin, Kind | Source):
            node, origin = to_leaf(_frozen(value, node, origin))
        if origin is not Kind.NUMPY:
            self._note(origin)
        return node

    def integer(self, value: Any) -> Node:
        """An extent, which is a run-time value and so may be traced."""
        return self.operand(value if isinstance(value, Deferred) else _to_int64(value))

    def options(
        self,
        like: Any = None,
        /,
        *,
        axis: Axis = None,
        keepdims: bool = False,
        initial: Any = None,
        dtype: DTypeLike | None = None,
        ddof: float = 0,
        order: Order | None = None,
        skip: str | None = None,
        where: Any = True,
        weights: Any = None,
        min_count: int = 0,
        fill: Any = None,
    ) -> _core.Options:
        """A time in `initial` or `fill` takes the unit of `like`."""
        is_ddof_traced = is_computed(ddof)
        return _core.Options(
            to_dims(axis),
            bool(keepdims),
            None if initial is None else self.operand(in_unit_of(like, initial)),
            None if dtype is None else dtype_name(dtype),
            0 if is_ddof_traced else ddof + 0.0,
            self.operand(ddof) if is_ddof_traced else None,
            None if order is None else _to_name("order", order),
            None if skip is None else _to_name("skip", skip),
            None if where is True else self.operand(where),
            None if weights is None else self.operand(weights),
            operator.index(min_count),
            None if fill is None else self.operand(in_unit_of(like, fill)),
        )

    def fetch(self, nodes: list[Node]) -> list[Array]:
        """Their values on the host, wherever they are computed."""
        if not self.sources:
            return self._evaluate(nodes)
        with self._turn() as turn:
            return list(map(turn.queue.to_host, self._evaluate(nodes, turn.queue)))

    def run(self, compute: Callable[..., list[Array]], nodes: list[Node]) -> list[Any]:
        """Calls it on the nodes and any queue, for results of the caller's kind."""
        if not self.sources:
            return [to_result(array, self.kind) for array in compute(nodes)]
        with self._turn() as turn:
            arrays = compute(nodes, turn.queue)
        return [
            to_result(array, self.kind) if array.device is None else turn.deliver(array)
            for array in arrays
        ]

    def run_lazily(
        self, take_apart: Callable[[bool], _core.Steps], *, are_related: bool = True
    ) -> list[Any]:
        from ._dask_graph import Graph

        return Graph(take_apart, self.sources, self.kind, are_related).results()

    def require_enclosed(self) -> None:
        """A node with a lazy operand is safe only in a call that knows of that."""
        if self.is_lazy and _enclosing.get() is None:
            raise TypeError(
                "a Dask collection can meet a traced value only in a function that jit, "
                "mapreduce or a Reducer runs"
            )

    def results(self, nodes: list[Node]) -> list[Any]:
        if self.is_traced:
            self.require_enclosed()
            return [self.defer(node) for node in nodes]
        if self.sources and self.is_lazy:
            return self.run_lazily(lambda fuse: _core.steps_of(nodes, fuse))
        return self.run(self._evaluate, nodes)

    def result(self, node: Node, out: Any = None) -> Any:
        if out is None:
            return self.results([node])[0]
        if self.is_traced:
            raise TypeError("a traced call takes no out; use the value that it returns")
        if self.sources and self.is_lazy:
            raise TypeError(
                "a call on Dask collections takes no out; use the array that it returns"
            )
        if isinstance(out, tuple) and len(out) == 1:
            (out,) = out
        array, origin = to_out(out)
        self._note(origin)
        if not self.sources:
            _core.evaluate_into(node, array)
        else:
            with self._turn() as turn:
                _core.evaluate_into(node, array, turn.queue)
        return out

    def _evaluate(self, nodes: list[Node], queue: Queue | None = None) -> list[Array]:
        return _core.evaluate(nodes, queue)

    def _turn(self) -> Turn:
        return Turn(self.sources)  # type: ignore[arg-type]

    def _note(self, origin: Origin) -> None:
        if isinstance(origin, Kind):
            self.kind = max(self.kind, origin)
            return
        for call in self, _enclosing.get():
            if call and all(known.value is not origin.value for known in call.sources):
                call.sources += (origin,)

    def _line_up(self, names: tuple[Hashable, ...]) -> None:
        shorter, longer = sorted((self.dim_names, names), key=len)
        if shorter != longer[len(longer) - len(shorter) :]:
            raise ValueError(
                f"reduc broadcasts by position, but the dims {self.dim_names} and "
                f"{names} do not line up; use xarray.broadcast first"
            )
        self.dim_names = longer


def is_computed(number: Any) -> bool:
    """Whether it is traced or lazy, and so has no value yet."""
    if type(number) is int or type(number) is float:
        return False
    return isinstance(number, Deferred) or is_lazy(number)


def _frozen(value: Any, node: Node, origin: Kind | Source) -> Any:
    """A copy, since a trace freezes what it captures."""
    if isinstance(origin, Kind):
        return copy.deepcopy(value)
    with Turn([origin]) as turn:
        return DeviceArray(_core.evaluate([node], turn.queue)[0], turn.queue)


def _to_name(keyword: str, name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{keyword} is a string, not {name!r}")
    return name


def to_dims(axis: Axis) -> list[int] | None:
    if axis is None:
        return None
    dims: Any = axis if isinstance(axis, tuple | list | range) else [axis]
    if any(isinstance(dim, bool) for dim in dims):
        raise TypeError("an axis is an integer, not a bool")
    return [_to_int64(dim) for dim in dims]


def _to_int64(value: SupportsIndex) -> int:
    # As an axis or an extent, any number beyond these is as far out of range.
    number = operator.index(value)
    return number if abs(number) < 2**62 else 2**62 if number > 0 else -(2**62)


def in_unit_of(array: Any, value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        # The base of a pandas type with a time zone is NumPy's.
        dtype = getattr(getattr(array, "dtype", None), "base", None)
        if isinstance(dtype, np.dtype) and np.can_cast(value.dtype, dtype):
            return value.astype(dtype)
    return value
