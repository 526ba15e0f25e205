"""Chunks that are made when they are needed, so that Dask need not hold them all.

Dask starts any task whose inputs are there. So a reader that must wait, for an earlier
pass or for the link before it in a chain, gets copies of the tasks that make its
chunks, and those wait too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dask._task_spec import convert_legacy_graph
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

Tasks = dict[Any, Any]


def reread(
    name: str,
    readers: Tasks,
    sources: Mapping[str, HighLevelGraph],
    gate_of: Callable[[Any], Any],
) -> Tasks:
    """The readers, and copies of what each needs of the named `sources`. Those start
    after the key that is its gate, if it has one.

    Nothing changes if the chunks are stored, share computed inputs as in a shuffle, or
    have annotations to lose.
    """
    whole = HighLevelGraph.merge(*sources.values())
    if any(layer.annotations for layer in whole.layers.values()):
        return readers
    graph = convert_legacy_graph(dict(whole))
    wanted = [
        [key for key in reader.dependencies if key[0] in sources]
        for reader in readers.values()
    ]
    tasks = dict(readers)
    for (key, reader), lineage in zip(readers.items(), _lineages(graph, wanted)):
        gate = gate_of(key)
        copies = {old: (f"{name}-{n}", *key[1:]) for n, old in enumerate(lineage)}
        for old, new in copies.items():
            tasks[new] = graph[old].substitute(copies, key=new)
            if gate and copies.keys().isdisjoint(graph[old].dependencies):
                tasks[new] = Task(new, _after, tasks[new], TaskRef(gate))
        tasks[key] = reader.substitute(copies)
    return tasks


def wait(*awaited: Any) -> None:
    pass


def _lineages(graph: Tasks, wanted: Sequence[list[Any]]) -> list[list[Any]]:
    """For each list of keys, the tasks that only it needs, if they can be copied."""
    owners: dict[Any, int] = {}
    shared = set()
    for owner, keys in enumerate(wanted):
        pending = sorted(keys, key=str)
        while pending:
            key = pending.pop()
            if key not in graph or isinstance(graph[key], DataNode):
                continue
            if key not in owners:
                owners[key] = owner
                pending += sorted(graph[key].dependencies, key=str)
            elif owners[key] != owner:
                if graph[key].dependencies:
                    return []
                shared.add(key)
    lineages: list[list[Any]] = [[] for _ in wanted]
    for key, owner in owners.items():
        if key not in shared:
            lineages[owner].append(key)
    return lineages


def _after(block: Any, gate: Any) -> Any:
    return block
