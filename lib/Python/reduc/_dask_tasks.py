"""What runs on Dask's workers. Every task is pure, and holds its steps as text.

A task serves all the steps that read the same chunks, so its output has an entry for
each. Those hold only plain arrays, which travel with no copy.
"""

from __future__ import annotations

import functools
import math
import multiprocessing
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core, _dask_bins
from ._core import Array, Node
from ._dask_bins import Labels, OpenBins
from ._dask_reading import Codes, Output, Read, Reader
from ._results import Kind, to_result
from ._turn import Turn


class Work(NamedTuple):
    """A step, and where those of its operands are that one kind of task reads."""

    text: str
    inputs: tuple[Read, ...]
    inits: tuple[Read, ...]
    scalars: tuple[Read, ...]
    open_bins: tuple[OpenBins, ...]


class Partial(NamedTuple):
    fields: Sequence[Any]
    space: list[int]
    #: For each of the work's open bins.
    labels: Sequence[Labels]
    #: If not, its labels give way, as those of an empty partition do in Dask.
    has_keys: bool


Works = Sequence[Work]
Partials = Sequence[Partial]


def run(works: Works, *blocks: Any) -> list[Any]:
    """The results of chunks that span the reduced dims."""
    return [_Runner(work, blocks).run() for work in works]


def reduce(works: Works, *blocks: Any) -> Partials:
    return [_Runner(work, blocks).reduce(None) for work in works]


def resume(works: Works, dim: int, before: Partials | None, *blocks: Any) -> Partials:
    """A link of a chain along `dim`, which other steps may share with a fold."""
    if before is None:
        return reduce(works, *blocks)
    return [_Runner(work, blocks).resume(x, dim) for work, x in zip(works, before)]


def merge(
    works: Works, box: Sequence[tuple[int, int]], parts: list[Partials], *blocks: Any
) -> Partials:
    """`parts` fill a box in row-major order. It has these dims, and so many on each."""
    return [
        _Runner(work, blocks).merge(partials, box)
        for work, partials in zip(works, zip(*parts))
    ]


def finish(
    works: Works, box: Sequence[tuple[int, int]], parts: list[Partials], *blocks: Any
) -> list[Any]:
    """The last merge. A step's results are followed by the labels of its open bins."""
    wholes = merge(works, box, parts, *blocks)
    return [_Runner(work, blocks).finish(x) for work, x in zip(works, wholes)]


def deliver(reads: Sequence[Read], unit: int | None, kind: Kind, *blocks: Any) -> Any:
    """A chunk of a result, from its values and any mask."""
    reader = Reader(blocks)
    array, *masks = reader.read(reads)
    if unit is not None:
        array = _core.as_times(array, unit)
    if masks:
        array = array.with_mask(masks[0])
    is_borrowed = not all(isinstance(read.part, Output) for read in reads)
    if not reader.sources:
        if is_borrowed:
            (array,) = _core.evaluate([Node(array)])
        return with_fitting_fill(to_result(array, kind))
    with Turn(reader.sources) as turn:
        if is_borrowed:
            (array,) = _core.evaluate([Node(array)], turn.queue)
    return turn.deliver(array)


def with_fitting_fill(chunk: Any) -> Any:
    """`distributed` cannot send a masked array whose type is too narrow for NumPy's."""
    if np.ma.isMaskedArray(chunk) and chunk is not np.ma.masked:
        if chunk.itemsize <= 2 and chunk.dtype.kind != "b":
            chunk.fill_value = 0
    return chunk


def deliver_labels(part: Output, block: Any) -> Any:
    labels = part(block)
    return np.arange(labels) if isinstance(labels, int) else labels


def together(*columns: Any) -> tuple[Any, ...]:
    return columns


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> _core.Step:
    return _core.Step(text)


_parsing = threading.Lock()


def _step_of(text: str) -> _core.Step:
    # Each Step compiles its own kernels, so two threads must not both make one.
    with _parsing:
        return _parse(text)


def _num_threads() -> int:
    """Every scheduler but the synchronous one already has a task for each core."""
    is_alone = threading.current_thread() is threading.main_thread()
    return 0 if is_alone and multiprocessing.parent_process() is None else 1


def _unite(partials: Partials) -> list[Labels]:
    counted = [partial for partial in partials if partial.has_keys] or partials[:1]
    return list(map(_dask_bins.unite, zip(*(partial.labels for partial in counted))))


class _Runner(Reader):
    """Calls a step wherever its arrays are."""

    def __init__(self, work: Work, blocks: Sequence[Any]) -> None:
        super().__init__(blocks)
        self._work, self._step = work, _step_of(work.text)

    def run(self) -> list[Any]:
        if self._work.open_bins:
            return self.finish(self.reduce(None))
        operands = self.read(self._work.inputs), self.read(self._work.inits)
        return self._deliver(self._call(self._step.run, *operands, self._scalars([])))

    def reduce(self, before: Partial | None) -> Partial:
        reads = self._work.inputs
        labels = [
            _dask_bins.labels_in(self, reads[x.keys]) for x in self._work.open_bins
        ]
        inputs = self.read(reads)
        has_keys = all(0 not in inputs[x.keys].shape for x in self._work.open_bins)
        if before and labels:
            labels = _unite([before, Partial((), [], labels, has_keys)])
            has_keys |= before.has_keys
            before = self._relabel(before, labels)
            self._recode(inputs, labels)
        fields, space = self._call(
            self._step.reduce,
            inputs,
            self.read(self._work.inits),
            self._scalars(labels),
            before and self._open(before),
        )
        return Partial(self._deliver(fields), space, labels, has_keys)

    def resume(self, before: Partial, dim: int) -> Partial:
        if self._step.order == "fold":
            return self.reduce(before)
        return self.merge([before, self.reduce(None)], [(dim, 2)])

    def merge(self, partials: Partials, box: Sequence[tuple[int, int]]) -> Partial:
        if len(partials) == 1:
            return partials[0]
        labels = _unite(partials)
        scalars = self._scalars(labels)

        def merged(first: int, box: Sequence[tuple[int, int]]) -> Any:
            if not box:
                return self._open(self._relabel(partials[first], labels))
            (dim, count), *inner = box
            stride = math.prod(each for _, each in inner)
            whole = merged(first, inner)
            for start in range(first + stride, first + count * stride, stride):
                later = merged(start, inner)
                whole = self._call(self._step.merge, whole, later, dim, scalars)
            return whole

        fields, space = merged(0, box)
        has_keys = any(partial.has_keys for partial in partials)
        return Partial(self._deliver(fields), space, labels, has_keys)

    def finish(self, whole: Partial) -> list[Any]:
        fields, sizes = whole.fields, list(whole.labels)
        for index, bins in enumerate(self._work.open_bins):
            if bins.limit is not None:
                fields = _dask_bins.resize(fields, bins.dim, sizes[index], bins.limit)
                sizes[index] = bins.limit
        results = self._call(
            self._step.finish,
            self._open(whole._replace(fields=fields)),
            self.read(self._work.inits),
            self._scalars(sizes),
        )
        return [*self._deliver(results), *whole.labels]

    def _recode(self, inputs: list[Array], labels: Sequence[Labels]) -> None:
        """Makes the categorical keys among them count in these labels."""
        for bins, categories in zip(self._work.open_bins, labels):
            keys = self._work.inputs[bins.keys]
            if isinstance(keys.part, Codes):
                recoded = keys._replace(part=keys.part._replace(categories=categories))
                (inputs[bins.keys],) = self.read([recoded])

    def _relabel(self, partial: Partial, labels: Sequence[Labels]) -> Partial:
        fields = partial.fields
        for bins, old, new in zip(self._work.open_bins, partial.labels, labels):
            if not partial.has_keys:
                fields, old = _dask_bins.resize(fields, bins.dim, old, 0), 0
                new = _dask_bins.count(new)
            fields = _dask_bins.move(fields, bins.dim, old, new)
        return partial._replace(fields=fields, labels=labels)

    def _scalars(self, labels: Sequence[Labels]) -> list[Array]:
        scalars = self.read(self._work.scalars)
        for bins, known in zip(self._work.open_bins, labels):
            scalars[bins.scalar] = self.view(np.array(_dask_bins.count(known)))
        return scalars

    def _open(self, partial: Partial) -> tuple[list[Array], list[int]]:
        return list(map(self.view, partial.fields)), partial.space

    def _call(self, method: Callable[..., Any], *operands: Any) -> Any:
        if not self.sources:
            return method(*operands, threads=_num_threads())
        with Turn(self.sources) as self._turn:
            return method(*operands, queue=self._turn.queue)

    def _deliver(self, arrays: list[Array]) -> list[Any]:
        return [
            array.to_numpy() if array.device is None else self._turn.deliver(array)
            for array in arrays
        ]
