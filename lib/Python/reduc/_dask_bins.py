"""Bins that are not known until the keys are read, so that each chunk has its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._dask_reading import Codes, Read, Reader, missing_in

#: How many bins integer keys need, or the categories as a pandas index.
Labels = Any


class OpenBins(NamedTuple):
    #: The places of their keys among the inputs, and of their number among the scalars.
    keys: int
    scalar: int
    #: Their dim in the results.
    dim: int
    #: The number that the caller asks for, if any.
    limit: int | None


def labels_in(reader: Reader, read: Read) -> Labels:
    if isinstance(read.part, Codes):
        assert read.block is not None
        return read.part.labels(reader.blocks[read.block])
    keys = reader.chunk(read)
    if (missing := missing_in(keys)) is not None:
        keys = keys[~missing]
    return 0 if 0 in keys.shape else max(int(keys.max()) + 1, 0)


def count(labels: Labels) -> int:
    return labels if isinstance(labels, int) else len(labels)


def unite(all_labels: Sequence[Labels]) -> Labels:
    """Categories come in order of first mention, as pandas concatenates them."""
    united, *others = all_labels
    if isinstance(united, int):
        return max(all_labels)
    for labels in others:
        if not labels.equals(united):
            new = labels[united.get_indexer(labels) < 0]
            united = united.append(new) if len(united) else labels
    return united


def move(fields: Sequence[Any], dim: int, old: Labels, new: Labels) -> Sequence[Any]:
    """The fields with their bins where `new` has them. Zeros mean no rows."""
    places: Any = slice(count(old))
    if isinstance(new, int):
        if count(old) == new:
            return fields
    elif old.equals(new):
        return fields
    else:
        places = new.get_indexer(old)
    moved = []
    for field in fields:
        shape = (*field.shape[:dim], count(new), *field.shape[dim + 1 :])
        moved.append(np.zeros_like(field, shape=shape))
        moved[-1][(slice(None),) * dim + (places,)] = field
    return moved


def resize(fields: Sequence[Any], dim: int, old: Labels, size: int) -> Sequence[Any]:
    if count(old) <= size:
        return move(fields, dim, old, size)
    before = (slice(None),) * dim
    if any(field[*before, size:].any() for field in fields):
        raise ValueError(f"a key is past the end of the {size} bins")
    return [field[*before, :size] for field in fields]
