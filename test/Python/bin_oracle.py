"""What reductions into bins should give: `oracle.aggregate` of each bin's rows."""

import math

import numpy as np
import oracle
from oracle import Value, to_value


def automatic_range(x):
    x = to_value(x)
    finite = x.data[~x.missing & np.isfinite(x.data)]
    if finite.size == 0:
        return -1.0, 1.0
    lo, hi = float(finite.min()), float(finite.max())
    return (lo - 1, hi + 1) if lo == hi else (lo, hi)


@np.errstate(all="ignore")
def pixels(x, count, bounds=None, scale="linear"):
    """The pixel of each coordinate along one axis, or -1 if it has none."""
    lo, hi = map(np.float64, bounds or automatic_range(x))
    x, mapping = to_value(x), np.log10 if scale == "log" else np.positive
    coordinates = x.data.astype(np.float64)
    slope = count / (mapping(hi) - mapping(lo))
    scaled = mapping(coordinates) * slope + -mapping(lo) * slope
    inside = (lo <= coordinates) & (coordinates <= hi) & ~x.missing
    return np.where(inside, np.clip(scaled, 0, count - 1), -1).astype(np.int64)


def canvas(x, y, *, width, height, **axes):
    """The `bins` of `reduc.points` with those keywords."""

    def axis(name, x, count):
        scale = axes.get(name + "_scale", "linear")
        return pixels(x, count, axes.get(name + "_range"), scale), count

    return [axis("y", y, height), axis("x", x, width)]


def positions(space, dims):
    """Each element's position in `dims`, as an array that broadcasts to the space."""
    shape = [n if dim in dims else 1 for dim, n in enumerate(space)]
    return np.arange(math.prod(shape)).reshape(shape)


def binned(bins, name, x=True, *, dims=None, where=True, **options):
    """`agg.<name>(x, ...)` in each bin. The options are those of `oracle.aggregate`.

    `bins` has keys and a size for each dim of the result that takes the place of the
    adjacent `dims`. Keys broadcast as the other operands do.
    """
    operands = {"x": x} | {
        key: options.pop(key) for key in ("weights", "other") if key in options
    }
    everything = [where, *operands.values(), *(keys for keys, _ in bins)]
    space = np.broadcast_shapes(*(np.shape(to_value(x).data) for x in everything))
    dims = dims or range(len(space))
    if options.get("pick") and "other" not in operands:
        operands["other"] = positions(space, dims)
        options.setdefault("fill", -1)
    operands = {key: _flattened(x, space) for key, x in operands.items()}

    shape, cells = _cells(bins, where, space, dims)
    per_cell = {
        key: np.broadcast_to(options.pop(key), shape).reshape(-1)
        for key in ("initial", "fill")
        if np.ndim(options.get(key))
    }
    slots = np.zeros(math.prod(shape), int)
    pieces, done = [], 0
    for group, rows in _groups(cells, slots.size, tell_empty_apart=bool(per_cell)):
        if name in ("sum", "mean", "logsumexp"):
            options["drift"] = rows.shape[1] * np.finfo(np.float64).eps
        own = {key: _taken(x, rows) for key, x in operands.items()}
        own |= {key: values[group] for key, values in per_cell.items()}
        pieces.append(oracle.aggregate(name, axis=1, where=rows >= 0, **own, **options))
        slots[group] = done + np.arange(len(rows))
        done += len(rows)

    def gathered(field):
        if getattr(pieces[0], field) is not None:
            whole = np.concatenate([getattr(piece, field) for piece in pieces])
            return whole[slots.reshape(shape)]

    return Value(gathered("data"), gathered("missing"), highest=gathered("highest"))


def _flattened(x, space):
    """With one element more, for the row -1 that pads a bin."""
    x = to_value(x)
    parts = (np.broadcast_to(part, space).reshape(-1) for part in (x.data, x.missing))
    return Value(*(np.concatenate([part, np.zeros(1, part.dtype)]) for part in parts))


def _taken(x, rows):
    return Value(x.data[rows], x.missing[rows])


def _cells(bins, where, space, dims):
    """The result's shape, and each element's flat index in it, or -1 if it is dropped."""
    before, after = range(dims[0]), range(dims[-1] + 1, len(space))
    where = to_value(where)
    cells, kept = positions(space, before), (where.data != 0) & ~where.missing
    for keys, size in bins:
        keys = to_value(keys)
        kept = kept & (keys.data >= 0) & ~keys.missing
        cells = cells * size + keys.data.astype(np.int64)
    cells = cells * math.prod(space[after.start :]) + positions(space, after)
    shape = (*space[: before.stop], *(size for _, size in bins), *space[after.start :])
    return shape, np.broadcast_to(np.where(kept, cells, -1), space).reshape(-1)


def _groups(cells, count, tell_empty_apart):
    """Cells with about as many elements, and a padded row of those for each cell."""
    elements = np.flatnonzero(cells >= 0)
    elements = elements[np.argsort(cells[elements], kind="stable")]
    lengths = np.bincount(cells[elements], minlength=count)
    empty, occupied = np.flatnonzero(lengths == 0), np.flatnonzero(lengths)
    yield empty, np.full((len(empty) if tell_empty_apart else 1, 1), -1)

    lengths = lengths[occupied, None]
    starts = np.cumsum(lengths)[:, None] - lengths
    _, classes = np.frexp(lengths[:, 0])
    for members in (classes == each for each in np.unique(classes)):
        steps = np.arange(lengths[members].max())
        rows = elements.take(starts[members] + steps, mode="clip")
        yield occupied[members], np.where(steps < lengths[members], rows, -1)
