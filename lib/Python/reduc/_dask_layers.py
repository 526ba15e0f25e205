"""The shapes of task graph that a reduction needs. They know nothing of steps."""

# mypy: allow-untyped-calls

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
from dask.blockwise import Blockwise, blockwise_token
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, List, Task, TaskRef
from dask.tokenize import tokenize
from dask.utils import key_split

from ._dask_rereading import Tasks, reread, wait
from ._lazy import keeping_partitions

#: How many chunks may be read ahead of a chain.
_READ_AHEAD = 16

Chunks = tuple[tuple[Any, ...], ...]
Coordinates = tuple[int, ...]


class Blocks(NamedTuple):
    """A grid of anything. As in a Dask array, a key is the name and the coordinates."""

    name: str
    grid: tuple[int, ...]
    graph: HighLevelGraph
    #: Whether a reader takes a block's task into its own, instead of waiting for it.
    is_inlined: bool = False

    @staticmethod
    def of(collection: Any, grid: tuple[int, ...]) -> Blocks:
        if not hasattr(collection, "expr"):
            return Blocks(collection.name, grid, collection.dask)
        with keeping_partitions():
            optimized = collection.optimize()
        keys = list(dask.core.flatten(optimized.__dask_keys__()))
        grid = (len(keys),) if len(grid) == 1 else grid  # Partitions may be joined.
        # Those of `from_delayed` may bear another's key, which would break fusion.
        graph = {
            key: Alias(key, task.target) if isinstance(task, Alias) else task
            for key, task in optimized.__dask_graph__().items()
        }
        # The names that the optimiser makes up depend on Python's hash seed.
        name = f"{key_split(collection.expr._name)}-{tokenize(collection.expr._name, grid)}"
        for old, at in zip(keys, itertools.product(*map(range, grid))):
            new: Any = (name, *at)
            task = graph[old]
            is_movable = isinstance(task, Task | Alias)
            graph[new] = task.substitute({}, key=new) if is_movable else Alias(new, old)
        return Blocks(name, grid, HighLevelGraph({name: graph}, {name: set()}))

    def to_array(self, chunks: Chunks, meta: Any) -> Any:
        array = da.core.Array(self.graph, self.name, chunks, meta=meta)
        array._meta = meta  # Dask drops the mask of one with no dims.
        if not da.array_expr_enabled():
            return array
        from dask.array._array_expr._collection import from_graph

        keys = list(dask.core.flatten(array.__dask_keys__()))
        graph = da.optimization.optimize(self.graph, keys)
        return from_graph(graph, meta, chunks, keys, "reduc")

    def inlined(self) -> Blocks:
        """For a sole reader. Dask would fuse the two, but leave a task for an alias."""
        is_explicit = not isinstance(self.graph.layers[self.name], Blockwise)
        return self._replace(is_inlined=is_explicit)

    def coordinates(self) -> Iterator[Coordinates]:
        return itertools.product(*map(range, self.grid))


class Placed(NamedTuple):
    """Blocks, and the dim of a larger grid that each of their own runs along."""

    blocks: Blocks
    dims: tuple[int, ...]

    def at(self, coordinates: Mapping[int, int]) -> Any:
        pairs = zip(self.dims, self.blocks.grid)
        own = [coordinates[dim] if count > 1 else 0 for dim, count in pairs]
        name, _, graph, is_inlined = self.blocks
        key: Any = (name, *own)
        return graph.layers[name][key] if is_inlined else TaskRef(key)


class Job(NamedTuple):
    """A function, its first arguments, and the blocks that are its last."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    reads: Sequence[Placed]

    def name(self, *more: Any) -> str:
        label = self.function.__name__
        reads = [(x.blocks.name, x.blocks.is_inlined, x.dims) for x in self.reads]
        return f"reduc-{label}-{tokenize(self.arguments, reads, more)}"

    def task(self, key: Any, at: Mapping[int, int], *middle: Any) -> Task:
        blocks = [read.at(at) for read in self.reads]
        return Task(key, self.function, *self.arguments, *middle, *blocks)

    def tasks(self, name: str, grid: Mapping[int, int]) -> Tasks:
        every = itertools.product(*map(range, grid.values()))
        return {
            (name, *at): self.task((name, *at), dict(zip(grid, at))) for at in every
        }

    def sources(self) -> list[Blocks]:
        return [read.blocks for read in self.reads]


def stack(
    name: str, grid: Sequence[int], layer: Any, sources: Sequence[Blocks]
) -> Blocks:
    layers, dependencies = {name: layer}, {name: {source.name for source in sources}}
    for source in sources:
        layers.update(source.graph.layers)
        dependencies.update(source.graph.dependencies)
        if source.is_inlined:
            dependencies[name] |= dependencies[source.name]
    return Blocks(name, tuple(grid), HighLevelGraph(layers, dependencies))


def each(job: Job, grid: Mapping[int, int]) -> Blocks:
    """A task for each block, which Dask fuses with those that make its chunks.

    `grid` has the number of blocks on each dim that the output keeps. What is read has
    one block on any other.
    """
    name = job.name(dict(grid))
    read_dims = {dim for read in job.reads for dim in read.dims}
    if read_dims - grid.keys() or any(x.is_inlined for x in job.sources()):
        # Blockwise would pass lists of blocks, or miss those that are inlined.
        return stack(name, list(grid.values()), job.tasks(name, grid), job.sources())
    blocks = [TaskRef(blockwise_token(index)) for index in range(len(job.reads))]
    layer = Blockwise(
        name,
        _symbols(list(grid)),
        Task(name, job.function, *job.arguments, *blocks),
        [(read.blocks.name, _symbols(read.dims)) for read in job.reads],
        {source.name: source.grid for source in job.sources()},
        new_axes=dict.fromkeys(_symbols(sorted(grid.keys() - read_dims)), 1),
    )
    return stack(name, list(grid.values()), layer, job.sources())


def each_after(job: Job, grid: Mapping[int, int], awaited: Sequence[Blocks]) -> Blocks:
    """The same, but the chunks are read anew once the `awaited` blocks are there."""
    name = job.name(dict(grid), [blocks.name for blocks in awaited])
    # With one dependency, `distributed` still queues the copies as it does roots.
    gate = _renamed(name, "wait")
    ends = [TaskRef((x.name, *at)) for x in awaited for at in x.coordinates()]
    tasks = _reread(name, job.tasks(name, grid), job, lambda _: gate)
    tasks[gate] = Task(gate, wait, *ends)
    return stack(name, list(grid.values()), tasks, job.sources())


def tree(
    partials: Blocks, reduced: Sequence[int], fan_in: int, merge: Job, finish: Job
) -> Blocks:
    """Merges boxes of adjacent blocks, in order, until the reduced dims are gone."""
    while True:
        room, box = fan_in, {}
        for dim in reversed(reduced):
            box[dim] = min(partials.grid[dim], room)
            room //= box[dim]
        if all(box[dim] == partials.grid[dim] for dim in reduced):
            return _level(partials, box, finish, is_last=True)
        partials = _level(partials, box, merge, is_last=False)


def chain(
    grid: Sequence[int], reduced: Sequence[int], resume: Job, finish: Job
) -> Blocks:
    """Each block along the first reduced dim continues from the one before."""
    name, along = resume.name(grid, reduced), reduced[0]
    tasks = {}
    # They are counted from the end, so that the last ones fill a grid of their own.
    for coordinates in itertools.product(*map(range, grid)):
        at = dict(enumerate(coordinates))
        before = None
        if coordinates[along] + 1 < grid[along]:
            before = TaskRef((name, *(at | {along: at[along] + 1}).values()))
        at[along] = grid[along] - 1 - at[along]
        key = (name, *coordinates)
        tasks[key] = resume.task(key, at, along, before)

    def gate_of(key: Any) -> Any:
        at = list(key[1:])
        at[along] += _READ_AHEAD
        return (name, *at) if at[along] < grid[along] else None

    if grid[along] > _READ_AHEAD:
        tasks = _reread(name, tasks, resume, gate_of)
    ends = [1 if dim == along else count for dim, count in enumerate(grid)]
    last = stack(name, ends, tasks, resume.sources())
    return _level(last, dict.fromkeys(reduced, 1), finish, is_last=True)


def _level(below: Blocks, box: Mapping[int, int], job: Job, *, is_last: bool) -> Blocks:
    name = job.name(below.name, dict(box))
    groups = [_groups(count, box.get(dim, 1)) for dim, count in enumerate(below.grid)]
    dims = [dim for dim in range(len(groups)) if not (is_last and dim in box)]
    tasks = {}
    for coordinates in itertools.product(*[range(len(x)) for x in groups]):
        spans = [x[index] for x, index in zip(groups, coordinates)]
        parts = [TaskRef((below.name, *part)) for part in itertools.product(*spans)]
        counts = tuple((dim, len(spans[dim])) for dim in sorted(box))
        key = (name, *[coordinates[dim] for dim in dims])
        tasks[key] = job.task(key, dict(enumerate(coordinates)), counts, List(*parts))
    grid = [len(groups[dim]) for dim in dims]
    return stack(name, grid, tasks, [below, *job.sources()])


def _groups(count: int, size: int) -> list[range]:
    return [range(count)[start : start + size] for start in range(0, count, size)]


def _reread(name: str, tasks: Tasks, job: Job, gate_of: Callable[[Any], Any]) -> Tasks:
    """It leaves alone the blocks that several tasks read."""
    own = [x for x in job.sources() if math.prod(x.grid) == len(tasks) > 1]
    sources = {blocks.name: blocks.graph for blocks in own if not blocks.is_inlined}
    return reread(_renamed(name, "read"), tasks, sources, gate_of) if sources else tasks


def _renamed(name: str, label: str) -> str:
    return f"reduc-{label}-{name.rpartition('-')[2]}"


def _symbols(dims: Sequence[int]) -> tuple[str, ...]:
    return tuple(f".{dim}" for dim in dims)
