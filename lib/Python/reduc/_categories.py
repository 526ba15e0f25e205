"""Categorical columns, as integer codes and the labels that those stand for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._inputs import libraries_of, to_leaf

#: The new code for each old one, and lastly -1 for -1. None changes no code.
Recoding = np.ndarray[Any, Any] | None


class Categorical(NamedTuple):
    categories: Any
    #: For each chunk, its own codes and the way from those to `categories`.
    codes: list[Any]
    recodings: list[Recoding]

    def among(self, known: dict[Any, int]) -> Categorical:
        """The same by the codes in `known`, to which it adds its new categories."""
        outer = _enrol(self.categories, known)
        recodings = [
            inner if outer is None else outer if inner is None else outer[inner]
            for inner in self.recodings
        ]
        return Categorical(list(known), self.codes, recodings)


def as_categorical(chunks: list[Any]) -> Categorical | None:
    first = chunks[0]
    libraries = libraries_of(first)
    if "pandas" in libraries and hasattr(type(first), "codes"):
        return Categorical(first.categories, [first.codes], [None])
    if "pyarrow" in libraries and hasattr(first, "dictionary"):
        return _from_arrow(chunks)
    if "polars" in libraries and hasattr(first, "dtype"):
        return _from_polars(chunks)
    return None


def _from_arrow(chunks: list[Any]) -> Categorical:
    """Each chunk has its own dictionary. Labels come in order of first mention."""
    known: dict[Any, int] = {}
    recodings: list[Recoding] = []
    previous = recoding = None
    for chunk in chunks:
        if previous is None or not chunk.dictionary.equals(previous):
            previous = chunk.dictionary
            recoding = _enrol(previous.to_pylist(), known)
        recodings.append(recoding)
    return Categorical(list(known), [chunk.indices for chunk in chunks], recodings)


def _from_polars(chunks: list[Any]) -> Categorical | None:
    dtype, recoding = chunks[0].dtype, None
    if type(dtype).__name__ == "Enum":
        categories = dtype.categories.to_list()
    elif type(dtype).__name__ == "Categorical":
        # All the columns of a process share one numbering, which tells what it has
        # read so far. So the categories are those present, in Polars' own order.
        code_of: dict[str, int] = {}
        for chunk in chunks:
            present = chunk.unique().drop_nulls()
            code_of.update(zip(present.to_list(), present.to_physical().to_list()))
        categories = sorted(code_of)
        old = [code_of[label] for label in categories]
        if old != list(range(len(old))):
            recoding = np.full(max(old) + 2, -1, np.int32)
            recoding[old] = range(len(old))
    else:
        return None
    codes = [chunk.to_physical() for chunk in chunks]
    return Categorical(categories, codes, [recoding] * len(chunks))


def _enrol(labels: Iterable[Any], known: dict[Any, int]) -> Recoding:
    """Adds to `known` the labels that it lacks, but for nulls and NaN."""
    codes = [
        -1 if label is None or label != label else known.setdefault(label, len(known))
        for label in labels
    ]
    if codes == list(range(len(codes))):
        return None
    return np.array([*codes, -1], np.int32)


def recode(codes: Any, recoding: Recoding) -> Any:
    """A new array of int32, in which a null is -1."""
    node, _ = to_leaf(codes)
    sides = to_leaf(-1)[0], node.cast("int32")
    filled = _core.apply("ifelse", [_core.apply("ismissing", [node]), *sides])
    plain = _core.evaluate([filled])[0].to_numpy()
    return plain if recoding is None else recoding.take(plain)
