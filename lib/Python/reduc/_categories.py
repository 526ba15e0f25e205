"""Categorical columns, as integer codes and the labels that those stand for."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._inputs import libraries_of, to_leaf

#: The new code for each old one, and lastly -1 for -1. None changes no code.
Recoding = np.ndarray[Any, Any] | None


class Categorical(NamedTuple):
    #: In an array of the column's own library, since making a list of many is slow.
    categories: Any
    #: For each chunk, its own codes and the way from those to `categories`.
    codes: list[Any]
    recodings: list[Recoding]


class Numbering(NamedTuple):
    """The way from `categories` to places in a list of `labels` that has them all."""

    categories: Any
    recoding: Recoding
    labels: list[Any]

    @staticmethod
    def of(categories: Any, earlier: list[Any]) -> Numbering:
        """Those that are not among the `earlier` labels follow them."""
        known = dict(zip(earlier, range(len(earlier))))
        codes = [known.setdefault(label, len(known)) for label in to_list(categories)]
        labels = list(known) if len(known) > len(earlier) else earlier
        return Numbering(categories, _to_recoding(codes), labels)

    def serves(self, categories: Any, earlier: list[Any]) -> bool:
        is_alike = earlier is self.labels and type(categories) is type(self.categories)
        return is_alike and categories.equals(self.categories)

    def after(self, inner: Recoding) -> Recoding:
        outer = self.recoding
        return inner if outer is None else outer if inner is None else outer[inner]


def to_list(categories: Any) -> list[Any]:
    is_arrow = "pyarrow" in libraries_of(categories)
    labels: list[Any] = categories.to_pylist() if is_arrow else categories.to_list()
    return labels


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
    import pyarrow as pa

    dictionaries: list[Any] = []
    which = []
    for chunk in chunks:
        if not dictionaries or not chunk.dictionary.equals(dictionaries[-1]):
            dictionaries.append(chunk.dictionary)
        which.append(len(dictionaries) - 1)
    mentions = pa.concat_arrays(dictionaries)
    if pa.types.is_floating(mentions.type):  # NaN is no label, so make it a null.
        mentions = pa.array(np.asarray(mentions, np.float64), from_pandas=True)
    encoded = mentions.dictionary_encode()
    ends = np.cumsum([len(dictionary) for dictionary in dictionaries])
    parts = np.split(np.asarray(encoded.indices.fill_null(-1)), ends[:-1])
    recodings = list(map(_to_recoding, parts))
    codes = [chunk.indices for chunk in chunks]
    labels = encoded.dictionary.drop_null()
    return Categorical(labels, codes, [recodings[index] for index in which])


def _from_polars(chunks: list[Any]) -> Categorical | None:
    import polars as pl

    dtype, recoding = chunks[0].dtype, None
    if dtype == pl.Enum:
        categories = dtype.categories
    elif dtype == pl.Categorical:
        # All the columns of a process share one numbering, which tells what it has
        # read so far. So the categories are those present, in Polars' own order.
        whole = pl.concat(chunks, rechunk=False)
        present = whole[whole.arg_unique()].drop_nulls()  # Quicker than `unique`.
        labels = present.cast(pl.String)
        order = labels.arg_sort()
        categories, old = labels[order], present.to_physical()[order].to_numpy()
        new = np.full(int(old.max(initial=0)) + 1, -1)
        new[old] = np.arange(len(old))
        recoding = _to_recoding(new)
    else:
        return None
    codes = [chunk.to_physical() for chunk in chunks]
    return Categorical(categories, codes, [recoding] * len(chunks))


def _to_recoding(new_codes: Any) -> Recoding:
    if np.array_equal(new_codes, np.arange(len(new_codes))):
        return None
    return np.append(new_codes, -1).astype(np.int32)


def recode(codes: Any, recoding: Recoding) -> Any:
    """A new array of int32, in which a null is -1."""
    node, _ = to_leaf(codes)
    sides = to_leaf(-1)[0], node.cast("int32")
    filled = _core.apply("ifelse", [_core.apply("ismissing", [node]), *sides])
    plain = _core.evaluate([filled])[0].to_numpy()
    return plain if recoding is None else recoding.take(plain)
