"""Cases that nobody tuned for."""

import math
from random import Random

from ..arrays import DTYPES
from .cases import NAN_FORMS, PLAIN

# The least and most bytes of a buffer that is tiny, in cache, or large.
_SIZES = ((64, 4 << 10), (32 << 10, 2 << 20), (64 << 20, 256 << 20))
_GPU_SIZES = ((512 << 20, 1 << 30),)
# The reference holds several copies in float64.
_MOST_ELEMENTS = 1 << 28
_INNER_EXTENTS = (
    (2, 3, 4, 5, 6, 8, 10, 12),
    (7, 13, 31, 61, 127, 251, 1021, 4093),
    (16, 32, 64, 128, 256, 1024, 4096),
)
_DTYPE_WEIGHTS = dict.fromkeys(DTYPES, 1) | {"f32": 8, "f64": 8}


def draw_case(random: Random, for_gpu: bool) -> str:
    [dtype] = random.choices(list(_DTYPE_WEIGHTS), list(_DTYPE_WEIGHTS.values()))
    reducer = random.choice(PLAIN + NAN_FORMS if dtype[0] == "f" else PLAIN)
    rank = random.randint(1, 5)
    byte_count = random.randint(*random.choice(_GPU_SIZES if for_gpu else _SIZES))
    size = min(byte_count // DTYPES[dtype].itemsize, _MOST_ELEMENTS)
    shape = "x".join(map(str, _draw_shape(random, rank, size)))
    view = _draw_view(random, rank)
    return f"{reducer} {dtype} {shape}{view} {_draw_dims(random, rank, reducer)}"


def _draw_shape(random: Random, rank: int, size: int) -> list[int]:
    if rank == 1:
        return [size]
    inner = random.choice([n for n in random.choice(_INNER_EXTENTS) if n <= 2 * size])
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


def _draw_dims(random: Random, rank: int, reducer: str) -> str:
    if rank == 1 or random.random() < 0.1:
        return "all"
    # No peer gives positions over some of several dims.
    count = 1 if "arg" in reducer else random.randint(1, rank - 1)
    dims = sorted(random.sample(range(rank), count))
    return f"dim {dims[0] if count == 1 else tuple(dims)}"
