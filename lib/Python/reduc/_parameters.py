"""The parameters of an accumulator's function, as it is traced."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _core
from ._core import Node
from ._expr import Expr
from ._jit import run_traced


class Input(NamedTuple):
    """What an argument of the compiled program is taken from."""

    parameter: int
    #: Its name, if the parameter is a frame.
    column: str | None = None
    is_keys: bool = False


class Traced(NamedTuple):
    parameters: list[str]
    inputs: list[Input]
    outline: Any
    core: _core.Accumulator


def trace_parameters(function: Callable[..., Any]) -> Traced:
    """Calls it on a stand-in for each required parameter, to see what it reads."""
    names = [
        p.name
        for p in inspect.signature(function).parameters.values()
        if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
    ]
    if not names:
        raise TypeError("the function needs a positional parameter for each chunk")
    arguments = _Arguments(names)
    given = [_Parameter(arguments, Input(index)) for index in range(len(names))]
    results, outline = run_traced(lambda: function(*given))
    core = _core.Accumulator(results, list(map(arguments.node_of, arguments.inputs)))
    return Traced(names, arguments.inputs, outline, core)


class _Arguments:
    """Numbers the inputs as they are first read.

    The first of each parameter has that parameter's number, which is then the one that
    an error mentions.
    """

    def __init__(self, names: list[str]) -> None:
        self.inputs = [Input(index) for index in range(len(names))]
        self._names = names
        self._nodes: dict[Input, Node] = {}

    def node_of(self, read: Input) -> Node:
        if read not in self._nodes:
            index = read.parameter
            if (first := self.inputs[index]) not in self._nodes:
                self.inputs[index] = read
            elif (first.column is None) != (read.column is None):
                raise TypeError(
                    f"{self._names[index]!r} is used both as a frame and as an array"
                )
            else:
                self.inputs.append(read)
            self._nodes[read] = Node.argument(self.inputs.index(read))
        return self._nodes[read]


class _Parameter(Expr):
    """An array, or a frame, or a column of one: which, its use shows."""

    __slots__ = ("_arguments", "_input")

    def __init__(self, arguments: _Arguments, read: Input) -> None:
        self._arguments, self._input = arguments, read

    @property
    def _node(self) -> Node:  # type: ignore[override]
        return self._arguments.node_of(self._input)

    def _as_keys(self) -> Expr:
        return _Parameter(self._arguments, self._input._replace(is_keys=True))

    def _column(self, name: str) -> Expr:
        if self._input.column is not None:
            raise TypeError(f"the column {self._input.column!r} is not a frame")
        return _Parameter(self._arguments, self._input._replace(column=name))

    def __getitem__(self, name: str) -> Expr:  # type: ignore[override]
        return self._column(name) if isinstance(name, str) else self._has_no_elements()
