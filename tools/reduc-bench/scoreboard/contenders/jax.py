"""JAX under jit. Its arrays have no strides, so a view is taken inside the function."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from ..arrays import Buffers
from ..dims.cases import IFELSE, NAN_FORMS, PLAIN, Case
from ..dims.inputs import with_forward_steps
from . import Contender, compiled, spell, spell_slices

VERSION: str = jax.__version__

_configure: Callable[[str, object], None] = jax.config.update
_configure("jax_enable_x64", True)

_SPELLINGS = {
    **{
        name: [
            "jnp.{operation}(x, {dim_or_none})"
            if "arg" in name
            else "jnp.{operation}(x, {axis})"
        ]
        for name in PLAIN + NAN_FORMS
    },
    **{
        f"masked {reducer}": ["x.{reducer}({axis}, where=valid)"]
        for reducer in ("sum", "mean", "var")
    },
    "masked max": ["x.max({axis}, where=valid, initial=-jnp.inf)"],
    "masked argmax": ["jnp.where(valid, x, -jnp.inf).argmax({dim_or_none})"],
    **{name: ["jnp.where(c, x, y)"] for name in IFELSE},
    "sum(x*x)": ["(x * x).sum({axis})"],
    "max(abs(x-y))": ["abs(x - y).max({axis})"],
    "sum(ifelse(y>0,x*w,0))": ["jnp.where(y > 0, x * w, 0).sum({axis})"],
    "min,max,mean,var": [
        "(x.min({axis}), x.max({axis}), x.mean({axis}), x.var({axis}))"
    ],
    "logsumexp": ["jax.nn.logsumexp(x, {axis})"],
    "mapreduce(abs,maximum)": ["abs(x).max({axis})"],
}


def spellings(case: Case) -> list[str]:
    slices = spell_slices(case, "jnp.moveaxis(x, {dim}, -1)", "x.ravel()")
    return spell(_SPELLINGS, case) + [_selection(case, rows) for rows in slices]


def _selection(case: Case, rows: str) -> str:
    flip = "" if case.operation == "max_n" else "-" if case.dtype.kind == "f" else "~"
    if case.data != "nans":
        return f"{flip}jax.lax.top_k({flip}{rows}, {case.n})[0]"
    top = f"jax.lax.top_k(jnp.fmax({flip}{rows}, -jnp.inf), {case.n})[0]"
    return f"{flip}jnp.where((top := {top}) > -jnp.inf, top, jnp.nan)"


def jitted(
    texts: list[str], case: Case, arrays: dict[str, jax.Array], call: str = "{}"
) -> list[Contender]:
    def jit_on_views(function: Callable[..., Any]) -> Any:
        return jax.jit(lambda *buffers: function(*(case.view(b, jnp) for b in buffers)))

    names = {"jax": jax, "jnp": jnp, **arrays}
    return [compiled(text, names, arrays, jit_on_views, call) for text in texts]


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    _configure("jax_platforms", "cpu")
    # Every call is awaited, so handing it to another thread only adds latency.
    _configure("jax_cpu_enable_async_dispatch", False)
    case, buffers = with_forward_steps(case, buffers)
    arrays = {name: jax.device_put(buffer) for name, buffer in buffers.items()}
    gives_tuple = case.operation == "min,max,mean,var"
    call = "jax.block_until_ready({})" if gives_tuple else "{}.block_until_ready()"
    return jitted(spellings(case), case, arrays, call)
