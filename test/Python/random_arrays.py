"""Random arrays, in the shapes, layouts and orders that kernels tell apart."""

import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]

#: Either side of the longest static extent, and of each vector width.
_SHORT = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 33, 63, 64, 65, 130, 257]

#: From scalar loops, through tiles and strips, to threads and their merges.
ELEMENTS = {"tiny": 30, "small": 2_000, "medium": 40_000, "large": 600_000}


def choose(rng, options):
    return options[rng.integers(len(options))]


def random_shape(rng, rank, elements):
    """Short dims, and one that takes the rest of about that many elements."""
    left = elements * rng.uniform(0.4, 1.5)
    shape = []
    for _ in range(rank - 1):
        fitting = [n for n in [*_SHORT, int(left**0.5) + 1] if n <= max(left, 1)]
        shape.append(choose(rng, fitting))
        left /= shape[-1]
    shape.append(0 if elements < 100 and rng.random() < 0.1 else int(left) + 1)
    return tuple(int(n) for n in rng.permutation(shape))[:rank]


def random_flags(rng, shape):
    """Sparse or dense, and scattered, in whole slices or in one long run."""
    share = choose(rng, [0, 0.001, 0.1, 0.1, 0.5, 0.5, 0.9, 0.999, 1])
    pattern = choose(rng, ["scattered", "scattered", "slices", "run"])
    if pattern == "run":
        size = np.prod(shape, dtype=int)
        return (np.arange(size)[:: choose(rng, [1, -1])] < share * size).reshape(shape)
    drawn = [1 if pattern == "slices" and rng.random() < 0.5 else n for n in shape]
    return np.broadcast_to(rng.random(drawn) < share, shape).copy()


def random_values(rng, shape, dtype):
    """Spread or tied, shuffled, sorted or constant, and perhaps full of NaN."""
    dtype, size = np.dtype(dtype), np.prod(shape, dtype=int)
    if dtype.kind == "b":
        return random_flags(rng, shape)
    if rng.random() < 0.4:
        pools = [[-1, 1], [-2, -1, -0.0, 0, 1, 3], [-0.0, 0], [-np.inf, 0, 1, np.inf]]
        if dtype.kind != "f":
            limits = np.iinfo(dtype)
            pools = [[1, 3], [0, 1, 2, 3], [limits.min, limits.max, limits.max - 1]]
        values = rng.choice(np.array(choose(rng, pools), dtype), size)
    elif dtype.kind == "f":
        values = rng.normal(choose(rng, [0, 0, 50]), 4, size).astype(dtype)
    else:
        values = rng.integers(0, 2**64, size, np.uint64).astype(dtype)
        values >>= choose(rng, [0, 8 * dtype.itemsize - 7])

    order = choose(rng, ["shuffled"] * 5 + ["rising", "falling", "constant"])
    if order == "constant":
        values[:] = values[:1]
    elif order != "shuffled":
        values = np.sort(values)[:: 1 if order == "rising" else -1]
    values = values.reshape(shape)
    if dtype.kind == "f" and rng.random() < 0.4:
        values[random_flags(rng, shape)] = np.nan
    return values


def random_layout(rng, values):
    """The same values, often permuted, reversed, stepped or unaligned in memory."""
    if values.ndim == 0 or rng.random() < 0.5:
        return values.copy()
    order = rng.permutation(values.ndim)
    steps = [choose(rng, [1, 1, 1, 1, -1, 2, 3]) for _ in order]
    extents = [values.shape[dim] for dim in order]
    padded = [n * abs(step) + rng.integers(2) for n, step in zip(extents, steps)]
    offset = choose(rng, [0, 0, 0, 1])
    memory = np.full(np.prod(padded) * values.itemsize + offset, 0x7F, np.uint8)
    whole = memory[offset:].view(values.dtype).reshape(padded)
    view = whole[tuple(slice(None, None, step) for step in steps)]
    view = view[tuple(map(slice, extents))].transpose(np.argsort(order))
    view[...] = values
    return view


def with_garbage(rng, values, missing):
    """Any bits at all, where `missing` is true."""
    if values.dtype == bool:
        return np.where(missing, rng.random(values.shape) < 0.5, values)
    garbage = np.frombuffer(rng.bytes(values.nbytes), values.dtype)
    return np.where(missing, garbage.reshape(values.shape), values)


def to_arrow(values, missing, offset=0):
    """An Arrow array whose bitmaps start at that bit, and which keeps the garbage."""
    import pyarrow as pa  # The GPU tests do without it.

    def buffer(array):
        padded = np.concatenate([np.ones(offset, array.dtype), array])
        is_bits = array.dtype == bool
        return pa.py_buffer(
            np.packbits(padded, bitorder="little") if is_bits else padded.view(np.uint8)
        )

    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype),
        len(values),
        [buffer(~missing), buffer(values)],
        offset=offset,
    )
