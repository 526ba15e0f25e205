"""Dask collections that are cut just so, and random cases on them."""

import itertools
import math

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import pytest
import reduc
from dask.task_spec import DataNode, Task
from random_arrays import ELEMENTS, choose
from random_bins import Case
from random_programs import Program

_names = (f"chunks-{number}" for number in itertools.count())


def _slices(sizes):
    ends = itertools.accumulate(sizes, initial=0)
    return list(itertools.starmap(slice, itertools.pairwise(ends)))


def cut(x, *chunks, unknown=(), load=None):
    """A Dask array of views of `x`, with these sizes along each dim.

    Dask is not told those of the dims in `unknown`. Tasks call `load` on each chunk.
    """
    x, name, graph = np.asanyarray(x), next(_names), {}
    assert tuple(map(sum, chunks)) == x.shape
    if np.ma.isMaskedArray(x):
        # `distributed` cannot send the default one with a narrow type.
        x = np.ma.MaskedArray(x, fill_value=np.zeros((), x.dtype))
    for places in itertools.product(*(enumerate(_slices(sizes)) for sizes in chunks)):
        key = (name, *(index for index, _ in places))
        chunk = DataNode(key, x[(*(part for _, part in places), ...)])
        graph[key] = Task(key, load, chunk) if load else chunk
    told = [
        (math.nan,) * len(sizes) if dim in unknown else tuple(sizes)
        for dim, sizes in enumerate(chunks)
    ]
    return da.Array(graph, name, tuple(told), meta=np.empty_like(x, shape=[0] * x.ndim))


def frame_of(partitions, meta=None, load=None):
    """A Dask frame or series of just these. Tasks call `load` on each."""

    def read(index):
        return load(partitions[index]) if load else partitions[index]

    meta = partitions[0].iloc[:0] if meta is None else meta
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            read, range(len(partitions)), meta=meta, enforce_metadata=False
        )


def partitioned(frame, sizes, **options):
    assert sum(sizes) == len(frame)
    return frame_of([frame.iloc[part] for part in _slices(sizes)], **options)


def computed(results):
    """Also checks what Dask was told of each: its type, and its known extents."""
    lazy, _ = dask.base.unpack_collections(results)
    assert lazy, "the results are not lazy"
    results, actual = dask.compute(results, lazy)
    for told, result in zip(lazy, actual):
        assert result is np.ma.masked or told.dtype == result.dtype
        for extent, found in zip(told.shape, result.shape, strict=True):
            assert math.isnan(extent) or extent == found
    return results


class Loads:
    """A `load` that keeps the chunks that it is given."""

    def __init__(self):
        self.chunks = []

    def __call__(self, chunk):
        self.chunks.append(chunk)
        return chunk


class RandomChunks:
    """Cuts arrays apart from one another, but for one extent that it may hide.

    All have their cuts among the same few, which bounds their common refinement.
    """

    def __init__(self, rng, space, may_hide):
        self._rng = rng
        count = [0, 9, 4, 2][min(len(space), 3)]
        self._cuts = {n: rng.integers(n + 1, size=count) for n in sorted(set(space))}
        extents = [n for n in space if n > 1 and may_hide(n)]
        self._hidden = choose(rng, extents) if extents and rng.random() < 0.3 else None
        self._hidden_sizes = self._hidden and self._sizes(self._hidden)

    def _sizes(self, extent):
        """A cut that is taken twice, or at an end, makes an empty chunk."""
        pool = [*self._cuts.get(extent, [extent // 2]), 0, extent]
        cuts = np.sort(self._rng.choice(pool, self._rng.integers(len(pool))))
        return tuple(np.diff([0, *cuts, extent]).tolist())

    def __call__(self, name, x, may_stay=True):
        if hasattr(x, "is_null"):
            if len(x) != self._hidden:
                return x
            print(name, "is a series in", self._hidden_sizes)
            series = pd.Series(pd.arrays.ArrowExtensionArray(x))
            return partitioned(series, self._hidden_sizes)
        if not isinstance(x, np.ndarray):
            return x
        unknown = [dim for dim, n in enumerate(x.shape) if n == self._hidden]
        if may_stay and not unknown and self._rng.random() < 0.2:
            return x
        chunks = [
            self._hidden_sizes if n == self._hidden else self._sizes(n) for n in x.shape
        ]
        print(name, "is cut into", chunks, "with unknown dims", unknown)
        return cut(x, *chunks, unknown=unknown)


def _masked_for_arrow(x):
    if not hasattr(x, "is_null"):
        return x
    value = oracle.to_value(x)
    return np.ma.MaskedArray(value.data, value.missing)


def _check(rng, call, expect):
    """`expect` is given the results, or nothing if it is only to see them fail."""
    with dask.config.set(split_every=choose(rng, [2, 2, 3, 8])):
        try:
            expect(None)
        except ValueError:
            with pytest.raises(ValueError):
                dask.compute(call())
            return
        (actual,) = dask.compute(call())
    for name, expected in expect(actual).items():
        print("checking", name)
        oracle.assert_matches(actual[name], expected)


def check_random_program(seed, is_traced):
    rng = np.random.default_rng([seed, 5, is_traced])
    elements = ELEMENTS[choose(rng, ["tiny", "tiny", "small", "small", "medium"])]
    program = Program(rng, elements, is_traced)
    program.arguments = {k: _masked_for_arrow(x) for k, x in program.arguments.items()}
    print(program, flush=True)
    # Dask knows the last extent of an `_n` form, which then matches no unknown one.
    known = [step.options.get("n") for step in program.steps.values()]
    chunked = RandomChunks(rng, program.arguments["x0"].shape, lambda n: n not in known)
    arguments = {k: chunked(k, x, k != "x0") for k, x in program.arguments.items()}
    function = reduc.jit(program.run) if is_traced else program.run
    _check(rng, lambda: function(**arguments), program.expect)


def _small_case(rng, traversal):
    while True:
        case = Case(rng, traversal)
        sizes = [case.keywords.get(key, 1) for key in ("size", "width", "height")]
        if math.prod(case.space) <= 20_000 and math.prod(sizes) <= 2000:
            return case


def check_random_bins(seed):
    rng = np.random.default_rng([seed, 6])
    traversal = ["groupby", "points", "groupby", "points", "reduce"][seed % 5]
    case = _small_case(rng, traversal)
    print(case, flush=True)
    # These have the extents of the bins, which Dask knows.
    starts = [x.shape for name, x in case.columns.items() if name.startswith("start")]
    chunked = RandomChunks(rng, case.space, lambda n: all(n not in x for x in starts))
    columns = {name: chunked(name, x) for name, x in case.columns.items()}
    function = reduc.jit(case.run) if case.is_traced else case.run
    _check(
        rng,
        lambda: dict(enumerate(function(**columns))),
        lambda _: dict(enumerate(case.expect())),
    )
