"""Dask collections as operands. Each stands in a graph as an array with no memory."""

# mypy: allow-untyped-calls

from __future__ import annotations

import copy
import itertools
import math
import operator
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from . import _core
from ._call import Resolved
from ._core import Array, Node
from ._inputs import libraries_of, to_array
from ._results import Kind

#: An unknown extent is taken to be this plus its number of chunks, so that only those
#: which can line up broadcast. Dask's shapes never show it.
NOMINAL_EXTENT = 19_700_000


class _Tokens:
    """What tells a hollow array, and its flags, from every other."""

    _unused = itertools.count(1, 2)

    def __init__(self) -> None:
        self.values = next(self._unused)
        self.flags = self.values + 1


#: Reducers that were made apart share a read if they have the same tokens.
_tokens_by_name: WeakValueDictionary[str, _Tokens] = WeakValueDictionary()


def keeping_partitions() -> Any:
    """Dask would join a file reader's by the share of the columns that it reads, and so
    cut two operands of one frame differently."""
    import dask

    return dask.config.set({"optimization.tune.active": False})


class Lazy:
    """A Dask array, series or scalar, whose chunks are like `meta` or else its own."""

    def __init__(self, collection: Any, meta: Any = None) -> None:
        if not hasattr(type(collection), "_meta"):
            raise TypeError(
                f"reduc takes Dask's arrays and frames, not a {type(collection).__name__}"
            )
        if hasattr(type(collection), "columns") and collection.ndim == 2:
            with keeping_partitions():
                collection = collection.values
        self.is_array = hasattr(type(collection), "chunks")
        # Assignment changes an array in place.
        self.collection = copy.copy(collection) if self.is_array else collection
        meta = collection._meta if meta is None else meta
        like, origin = to_array(meta)
        self.dtype = like.dtype
        self.is_on_gpu = like.device is not None
        self.kind = Kind.MASKED if origin is Kind.MASKED else Kind.NUMPY
        self.is_arrow = hasattr(getattr(meta, "dtype", None), "pyarrow_dtype")
        self.is_nullable = (
            self.kind is Kind.MASKED or self.is_arrow or like.mask is not None
        )
        name = collection.name if self.is_array else collection._name
        self.tokens = _tokens_by_name.setdefault(name, _Tokens())
        self.hollow = self._hollow(like)

    @property
    def value(self) -> Lazy:
        """What a call tells its sources apart by."""
        return self

    @property
    def chunks(self) -> tuple[tuple[Any, ...], ...]:
        """Those of a series may change when it is optimised."""
        if self.is_array:
            return tuple(self.collection.chunks)
        if self.collection.ndim == 0:
            return ()
        return ((math.nan,) * self.collection.npartitions,)

    def _hollow(self, like: Array) -> Array:
        shape = [
            NOMINAL_EXTENT + len(sizes) if math.isnan(sum(sizes)) else sum(sizes)
            for sizes in self.chunks
        ]
        array = _core.hollow(like, shape, self.tokens.values)
        if not self.is_nullable:
            return array
        booleans = Array.from_numpy(np.empty(0, bool))
        flags = _core.hollow(booleans, shape, self.tokens.flags)
        return array.with_validity(flags) if self.is_arrow else array.with_mask(flags)


class LazyKeys(Lazy):
    """Keys into `size` bins. A categorical means its codes.

    They are *open* if their bins are found only as the chunks are read.
    """

    def __init__(self, collection: Any, size: Any) -> None:
        meta = getattr(collection, "_meta", None)
        self.is_categorical = _is_categorical(meta)
        #: None unless they are known.
        self.categories: Any = _known_categories(meta) if self.is_categorical else None
        is_known = self.categories is not None
        if self.is_categorical:
            meta = np.empty(0, collection._meta.array.codes.dtype if is_known else "i4")
        super().__init__(collection, meta)
        self.is_open = not is_known and (self.is_categorical or size is None)
        if self.categories is not None and size is None:
            size = len(self.categories)
        elif self.is_open and size is not None:
            if (size := operator.index(size)) < 0:
                raise ValueError(f"the number of bins is {size}, which is negative")
        self.size = size
        #: If they are open, what the graph has in place of that.
        self.stand_in = 0
        #: If they are open, the labels that their bins turn out to have.
        self.labels: Any = None

    def choose_stand_in(self, taken: set[int]) -> int:
        """Steps show a size only by its value, so it takes one that no other has."""
        # One of 1 would broadcast.
        self.stand_in = next(x for x in itertools.count(2) if x not in taken)
        taken.add(self.stand_in)
        return self.stand_in

    def operand(self) -> Resolved:
        return Resolved(Node(self.hollow), np.empty(0, self.dtype), self)


def compute(tree: Any) -> Any:
    """The same tree, with all its Dask collections computed together."""
    from dask import base

    return base.compute(tree)[0]


def compute_with_labels(arrays: list[Any], open_keys: list[LazyKeys]) -> list[Any]:
    """Computes results, and in the same pass the `labels` of their open keys."""
    computed, labels = compute((arrays, [keys.labels for keys in open_keys]))
    for keys, found in zip(open_keys, labels):
        keys.labels = found
    return list(computed)


def _is_categorical(meta: Any) -> bool:
    if "pandas" not in libraries_of(meta) or meta.ndim != 1:
        return False
    arrow_type = getattr(meta.dtype, "pyarrow_dtype", None)
    return meta.dtype.name == "category" or hasattr(arrow_type, "index_type")


def _known_categories(meta: Any) -> Any:
    from dask.dataframe.utils import has_known_categories

    is_known = meta.dtype.name == "category" and has_known_categories(meta)
    return meta.dtype.categories if is_known else None
