"""Chunks that are made anew for a second pass, so that Dask need not hold them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from dask._task_spec import convert_legacy_graph
from dask.task_spec import DataNode, Task, TaskRef
from dask.tokenize import tokenize

from ._dask_layers import Blocks, stack


def reread(blocks: Blocks, awaited: Sequence[Blocks]) -> Blocks:
    """The same blocks, each from a copy of its own tasks that starts after `awaited`.

    It gives up on those that are stored, that share computed inputs as in a shuffle, or
    whose tasks have annotations to lose.
    """
    if blocks.is_inlined or any(x.annotations for x in blocks.graph.layers.values()):
        return blocks
    graph = convert_legacy_graph(dict(blocks.graph))
    keys: list[Any] = [
        (blocks.name, *coordinates) for coordinates in blocks.coordinates()
    ]
    if (lineages := _lineages(graph, keys)) is None:
        return blocks

    # With one dependency, `distributed` still queues the copies as it does roots.
    token = tokenize(blocks.name, [each.name for each in awaited])
    ends = [TaskRef((each.name, *at)) for each in awaited for at in each.coordinates()]
    name, gate = f"reduc-reread-{token}", f"reduc-await-{token}"
    tasks: dict[Any, Task] = {gate: Task(gate, _wait, *ends)}
    for key, lineage in zip(keys, lineages):
        copy = (name, *key[1:])
        made = Task.fuse(*[graph[each] for each in lineage], key=key)
        tasks[copy] = Task(copy, _after, made, TaskRef(gate))
    return stack(name, blocks.grid, tasks, [blocks, *awaited])


def _lineages(graph: Mapping[Any, Any], keys: list[Any]) -> list[list[Any]] | None:
    """For each key, the tasks that only it needs. None if they cannot be copied."""
    owners: dict[Any, Any] = {}
    lineages = []
    shared: set[Any] = set()
    for key in keys:
        lineage, pending = [], [key]
        while pending:
            each = pending.pop()
            if each not in graph or isinstance(graph[each], DataNode):
                continue
            if each not in owners:
                owners[each] = key
                lineage.append(each)
                pending += graph[each].dependencies
            elif owners[each] != key:
                if graph[each].dependencies:
                    return None
                shared.add(each)
        lineages.append(lineage)
    own = [[each for each in lineage if each not in shared] for lineage in lineages]
    return own if all(key in lineage for key, lineage in zip(keys, own)) else None


def _wait(*awaited: Any) -> None:
    pass


def _after(block: Any, gate: None) -> Any:
    return block
