"""Tuples, lists and dicts of values, nested in any way."""

from collections.abc import Callable, Iterable
from typing import Any


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: map_leaves(function, branch) for key, branch in tree.items()}
    if isinstance(tree, tuple | list):
        return rebuild(tree, [map_leaves(function, branch) for branch in tree])
    return function(tree)


def rebuild(sequence: Any, branches: Iterable[Any]) -> Any:
    """A tuple, named tuple or list, as `sequence` is."""
    return getattr(sequence, "_make", type(sequence))(branches)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


def outline(tree: Any) -> Any:
    """The same tree, with None for each leaf."""
    return map_leaves(lambda _: None, tree)


def arrange_like(model: Any, tree: Any) -> Any:
    """`tree` with the keys of its dicts in the order that `model` has them."""
    if isinstance(model, dict):
        if not isinstance(tree, dict) or model.keys() != tree.keys():
            raise ValueError(f"expected a dict of {list(model)}, but got {tree!r}")
        return {key: arrange_like(model[key], tree[key]) for key in model}
    if isinstance(model, tuple | list) and isinstance(tree, tuple | list):
        if len(model) == len(tree):
            return rebuild(tree, map(arrange_like, model, tree))
    return tree


def refill(tree: Any, values: Iterable[Any]) -> Any:
    """The same tree, with `values` as its leaves."""
    remaining = iter(values)
    return map_leaves(lambda _: next(remaining), tree)
