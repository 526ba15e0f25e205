"""A case's buffers as Dask's collections, whose parts are computed and in place."""

import math
from importlib import import_module
from typing import Any

import numpy as np

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase
from ..contenders.pandas import make_frame
from ..dims.cases import Case
from ..dims.inputs import numpy_operands
from .schedulers import Scheduler

da, dd = map(import_module, ("dask.array", "dask.dataframe"))


def persist(
    case: BinnedCase | Case, buffers: Buffers, scheduler: Scheduler, partitions: int
) -> dict[str, Any]:
    """Gives a `frame`, or an array for each operand."""
    if isinstance(case, BinnedCase):
        operands = {"frame": _frame(make_frame(case, buffers), scheduler, partitions)}
    else:
        whole = numpy_operands(case, buffers)
        operands = {n: _array(x, scheduler, partitions) for n, x in whole.items()}
    return {name: scheduler.persist(operand) for name, operand in operands.items()}


def _frame(whole: Any, scheduler: Scheduler, partitions: int) -> Any:
    spans = da.core.slices_from_chunks([_cut(len(whole), partitions)])
    parts = scheduler.place([whole.iloc[rows] for (rows,) in spans])
    return dd.from_delayed(parts, whole.iloc[:0], verify_meta=False)


def _array(whole: Array, scheduler: Scheduler, partitions: int) -> Any:
    chunks = tuple(map(_cut, whole.shape, _grid(whole.ndim, partitions)))
    blocks = [whole[box].copy() for box in da.core.slices_from_chunks(chunks)]
    placed = np.empty(len(blocks), object)
    for i, (part, block) in enumerate(zip(scheduler.place(blocks), blocks)):
        placed[i] = da.from_delayed(part, block.shape, meta=block)
    return da.block(placed.reshape([len(sizes) for sizes in chunks]).tolist())


def _grid(rank: int, partitions: int) -> list[int]:
    """The first and last dims are cut about equally, so reducing either must merge."""
    if rank == 1:
        return [partitions]
    across = max(n for n in range(1, math.isqrt(partitions) + 1) if partitions % n == 0)
    return [partitions // across, *[1] * (rank - 2), across]


def _cut(extent: int, parts: int) -> tuple[int, ...]:
    parts = min(parts, extent)
    return tuple((extent + i) // parts for i in range(parts))
