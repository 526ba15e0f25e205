"""Julia's Base and Statistics, which use one thread, in a child that times itself.

Julia is column-major, so it sees each buffer with the dims reversed. It reduces a
permuted view in the buffer's order, as its users would, and not through a wrapper.
"""

import atexit
import json
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from ..arrays import Array, Buffers
from ..dims.cases import IFELSE, Case
from ..dims.inputs import with_forward_steps
from . import Contender, spell

_NANSUM = "sum(v -> ifelse(isnan(v), zero(v), v), x; {over})"
_VAR = "var(x; {over}, corrected=false)"
_SPELLINGS = {
    **{name: ["{reducer}(x; {over})"] for name in ("sum", "prod", "mean")},
    **{name: ["{reducer}(x; {over}){as_index}"] for name in ("argmin", "argmax")},
    **{name: ["{reducer}imum(x; {over})"] for name in ("min", "max")},
    **{name: ["{reducer}(!iszero, x; {over})"] for name in ("any", "all")},
    "count_nonzero": ["count(!iszero, x; {over})"],
    "var": [_VAR],
    "std": ["std(x; {over}, corrected=false)"],
    "nansum": [_NANSUM],
    "nanmean": [_NANSUM + " ./ count(!isnan, x; {over})"],
    "nanmin": ["minimum(v -> ifelse(isnan(v), typemax(v), v), x; {over})"],
    "nanmax": ["maximum(v -> ifelse(isnan(v), typemin(v), v), x; {over})"],
    **{name: ["ifelse.(c, x, y)"] for name in IFELSE},
    "sum(x*x)": ["sum(abs2, x; {over})"],
    "max(abs(x-y))": ["maximum(abs.(x .- y); {over})"],
    "sum(ifelse(y>0,x*w,0))": ["sum(ifelse.(y .> 0, x .* w, zero.(x)); {over})"],
    "min,max,mean,var": [
        "(minimum(x; {over}), maximum(x; {over}), mean(x; {over}), " + _VAR + ")"
    ],
    "mapreduce(abs,maximum)": ["maximum(abs, x; {over})"],
    "logsumexp": [
        "let top = maximum(x; {over}); top .+ log.(sum(exp.(x .- top); {over})) end"
    ],
}

_child = subprocess.Popen(
    ["julia", "--startup-file=no", "--threads=1", Path(__file__).with_suffix(".jl")],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    text=True,
)
atexit.register(_child.communicate)


def _evaluate(source: str) -> str:
    assert _child.stdin and _child.stdout
    print(source, file=_child.stdin, flush=True)
    status, _, reply = _child.stdout.readline().rstrip().partition(" ")
    if status != "ok":
        raise RuntimeError(reply or "Julia has exited")
    return reply


VERSION = _evaluate("VERSION")


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    if case.is_broadcast:
        return []  # Base has no view with a stride of 0.
    buffer_dims = [case.order[dim] for dim in case.dims]
    if "arg" in case.reducer and buffer_dims != sorted(buffer_dims):
        return []  # Positions would be counted in another order.
    dims = tuple(sorted(case.rank - dim for dim in buffer_dims))
    over = f"dims={dims}" if case.kept_dims else "dims=:"
    # A vector's position is a bare integer, which `save` would take for a value.
    as_index = " |> CartesianIndex" if case.rank == 1 else ""
    spellings = spell(_SPELLINGS, case, over=over, as_index=as_index)
    if not spellings:
        return []

    case, buffers = with_forward_steps(case, buffers)
    _evaluate("operands = (); GC.gc()")
    for buffer in buffers.values():
        _send(buffer, case.steps)
    [spelling] = spellings
    _evaluate(f"contender = ({', '.join(buffers)},) -> {spelling}")
    return [
        Contender(
            spelling,
            lambda: _compute(case, dims),
            lambda calls: float(_evaluate(f"timecalls(contender, operands, {calls})")),
        )
    ]


def _send(buffer: Array, steps: tuple[int, ...]) -> None:
    element = buffer.dtype.name.capitalize().replace("Uint", "UInt")
    layout = f"{buffer.shape[::-1]}, {steps[::-1]}"
    with NamedTemporaryFile() as file:
        buffer.tofile(file.name)
        operand = f"load({json.dumps(file.name)}, {element}, {layout})"
        _evaluate(f"operands = (operands..., {operand}); nothing")


def _compute(case: Case, dims: tuple[int, ...]) -> tuple[Array, ...]:
    shape = [1] * case.rank
    for dim in case.kept_dims:
        shape[case.order[dim]] = case.shape[dim]
    with NamedTemporaryFile() as file:
        types = _evaluate(f"save({json.dumps(file.name)}, contender, operands, {dims})")
        return tuple(
            np.fromfile(file, name.lower(), int(np.prod(shape)))
            .reshape(shape)
            .transpose(case.order)
            .squeeze(case.dims)
            for name in types.split()
        )
