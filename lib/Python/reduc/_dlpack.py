"""The Python side of DLPack."""

from typing import Any

from . import _core
from ._core import Array

CUDA = 2
_CUDA_MANAGED = 13
#: The CPU, and memory on it that CUDA has pinned.
_HOST = (1, 3)

LEGACY_STREAM = 1
#: Asks a producer to order nothing.
NO_STREAM = -1


def is_on_gpu(tensor: Any) -> bool:
    place = tensor.__dlpack_device__()
    if place[0] not in (*_HOST, CUDA, _CUDA_MANAGED):
        raise TypeError(
            "reduc runs on the CPU and on CUDA GPUs, but this array is on "
            f"{getattr(tensor, 'device', place)}"
        )
    return place[0] not in _HOST


def view_tensor(tensor: Any, **stream: int) -> Array:
    if "sparse" in str(getattr(tensor, "layout", "")):
        raise TypeError("reduc takes dense arrays, not a sparse tensor")
    # PyTorch negates some views lazily, which DLPack has no way to say.
    if hasattr(tensor, "resolve_neg"):
        tensor = tensor.resolve_neg()
    try:
        # Only this version of the protocol can describe a read-only tensor.
        capsule = tensor.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:
        capsule = tensor.__dlpack__(**stream)
    return _core.from_dlpack(capsule)


class Finished:
    """A result on a GPU that has been waited for, and so is ready in any stream."""

    def __init__(self, result: Array) -> None:
        self._result = result

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return CUDA, self._result.device

    def __dlpack__(self, **_: Any) -> object:
        return _core.to_dlpack(self._result)
