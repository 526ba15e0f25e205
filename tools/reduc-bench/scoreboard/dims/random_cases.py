"""Cases that nobody tuned for."""

import math
from collections.abc import Sequence
from random import Random
from typing import TypeVar

from ..arrays import DTYPES
from .cases import (
    FUSED,
    IFELSE,
    MASKED,
    N_FORMS,
    NAN_FORMS,
    OPERANDS,
    PLAIN,
    parse_case,
)

# The least and most bytes of a case's values, as if none were broadcast.
_SIZES = {
    "tiny": (64, 4 << 10),
    "cached": (32 << 10, 2 << 20),
    "large": (64 << 20, 256 << 20),
}
_GPU_SIZES = _SIZES | {"large": (512 << 20, 1 << 30)}
# The reference holds several copies in float64.
_MOST_ELEMENTS = 1 << 28
# Each table gives the weights of its choices.
_INNER_EXTENTS: dict[tuple[int, ...], int] = {
    tuple(range(2, 34)): 2,
    (7, 13, 31, 61, 127, 251, 1021, 4093): 1,
    (16, 32, 64, 128, 256, 1024, 4096): 1,
}
_FAMILIES = {PLAIN: 65, N_FORMS: 10, tuple(FUSED): 12, MASKED: 8, IFELSE: 5}
_DTYPES = dict.fromkeys(DTYPES, 1) | {"f32": 8, "f64": 8}
_NS = (2, 10, 100)
_BROADCAST_SHARE = 0.1

_T = TypeVar("_T")


def draw_case(random: Random, sizes: Sequence[str], for_gpu: bool) -> str:
    """A GPU gets what its targets are for: plain and nan reducers of dense data."""
    operation, dtype = _draw_operation(random, for_gpu)
    n = random.choice(_NS) if operation in N_FORMS else 0
    byte_range = (_GPU_SIZES if for_gpu else _SIZES)[random.choice(sizes)]
    operands = len(set(OPERANDS[operation]) - {"c", "valid"})
    broadcasts = not for_gpu and random.random() < _BROADCAST_SHARE
    data = "" if for_gpu else _draw_data(random, operation, dtype)
    while True:  # Until each slice holds n elements.
        rank = random.randint(1, 5)
        size = random.randint(*byte_range) // (operands * DTYPES[dtype].itemsize)
        shape = _draw_shape(random, rank, max(8, min(size, _MOST_ELEMENTS)))
        layout = _draw_layout(random, shape, broadcasts)
        dims = "" if operation in IFELSE else _draw_dims(random, rank, operation)
        if not n or parse_case(f"sum {dtype} {layout} {dims}").slice_size >= n:
            name = f"{operation}({n})" if n else operation
            return " ".join(filter(None, (name, dtype, layout, dims, data)))


def _weighted(random: Random, weights: dict[_T, int]) -> _T:
    return random.choices(list(weights), list(weights.values()))[0]


def _draw_operation(random: Random, for_gpu: bool) -> tuple[str, str]:
    family = PLAIN if for_gpu else _weighted(random, _FAMILIES)
    kinds = "biuf" if family in (PLAIN, IFELSE) else "iuf" if family == N_FORMS else "f"
    dtype = _weighted(random, {t: w for t, w in _DTYPES.items() if t[0] in kinds})
    if family == PLAIN and dtype[0] == "f":
        family = PLAIN + NAN_FORMS
    return random.choice(family), dtype


def _draw_data(random: Random, operation: str, dtype: str) -> str:
    # Where NaN is not skipped, nearly every output is NaN, which checks little.
    nans = 0 if dtype[0] != "f" else 6 if operation in NAN_FORMS + N_FORMS else 1
    return _weighted(random, {"": 24, "sorted": 3, "constant": 2, "nans": nans})


def _draw_layout(random: Random, shape: list[int], broadcasts: bool) -> str:
    view = _draw_view(random, len(shape))
    layout = "x".join(map(str, shape)) + view
    if not broadcasts:
        return layout
    target = ",".join(map(str, parse_case(f"sum f32 {layout} all").shape))
    long = [dim for dim, extent in enumerate(shape) if extent > 1]
    repeated = random.sample(long, random.randint(1, max(1, len(long) - 1)))
    stored = (1 if dim in repeated else extent for dim, extent in enumerate(shape))
    return f"{'x'.join(map(str, stored))}{view}.broadcast_to({target})"


def _draw_shape(random: Random, rank: int, size: int) -> list[int]:
    if rank == 1:
        return [size]
    inner = random.choice(
        [n for n in _weighted(random, _INNER_EXTENTS) if n <= 2 * size]
    )
    shares = [random.uniform(0.2, 1) for _ in range(rank - 2)]
    whole = sum(shares) + random.uniform(0.2, 1)
    middle = [max(1, int((size / inner) ** (share / whole))) for share in shares]
    return [max(1, size // inner // math.prod(middle)), *middle, inner]


def _draw_view(random: Random, rank: int) -> str:
    def stepped(step: int) -> str:
        steps = [step] + [random.choice((1, step)) for _ in range(rank - 1)]
        random.shuffle(steps)
        return "[" + ",".join(f"::{step}" for step in steps) + "]"

    views = ["", "", stepped(random.choice((2, 3))), stepped(-1)]
    if rank > 1:
        views.append(".T")
    if rank > 2:
        order = ",".join(map(str, random.sample(range(rank), rank)))
        views.append(f".transpose({order})")
    return random.choice(views)


def _draw_dims(random: Random, rank: int, operation: str) -> str:
    if rank == 1 or random.random() < 0.1:
        return "all"
    # No peer gives positions, or the best n, over some of several dims.
    selects = "arg" in operation or operation in N_FORMS
    count = 1 if selects else random.randint(1, rank - 1)
    dims = sorted(random.sample(range(rank), count))
    return f"dim {dims[0] if count == 1 else tuple(dims)}"
