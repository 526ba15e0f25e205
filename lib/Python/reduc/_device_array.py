"""Results on a GPU that no library of the caller's can hold."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from . import _core
from ._core import Array, Queue
from ._dlpack import CUDA, LEGACY_STREAM, NO_STREAM
from ._results import Kind, refuse_missing, to_result


def require_present(result: Array, queue: Queue) -> None:
    """It waits for the stream, but only if the result can be missing."""
    if (mask := result.mask) is not None:
        refuse_missing(queue.to_host(mask))


class DeviceArray:
    """A result on a GPU, for arrays that are not PyTorch's, CuPy's or JAX's.

    It also holds the types that those lack. Any library takes it with no copy, through
    DLPack or `__cuda_array_interface__`, unless an element is missing. So does reduc.
    `to_numpy` and `np.asarray` copy it to the host.
    """

    #: Whether a consumer may be using it in a stream other than its own.
    _is_lent = False

    def __init__(self, array: Array, queue: Queue) -> None:
        self._array, self._queue = array, queue

    def __del__(self) -> None:
        # That stream may be unknown, or destroyed by now, so it cannot be followed.
        if self._is_lent:
            self._queue.wait_for_device()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Any:
        return self._array.dtype

    @property
    def device(self) -> int:
        """CUDA's number for its GPU."""
        return self._queue.device

    def to_numpy(self) -> Any:
        """What the call would have given on the CPU, with a mask if it needs one."""
        return to_result(self._queue.to_host(self._array), Kind.NUMPY)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("an array on a GPU cannot reach NumPy without a copy")
        require_present(self._array, self._queue)
        return np.asarray(self.to_numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __int__(self) -> int:
        return int(self.__array__())

    def __index__(self) -> int:
        return operator.index(self.__array__())

    def __float__(self) -> float:
        return float(self.__array__())

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype} {self.shape} on cuda:{self.device}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only lent in place, on its own GPU")
        require_present(self._array, self._queue)
        if stream == NO_STREAM:
            self._is_lent = True
        elif (consumer := Queue(self.device, stream or 0)).stream != self._queue.stream:
            consumer.follow(self._queue)
            self._is_lent = True
        is_versioned = max_version is not None and max_version[0] >= 1
        return _core.to_dlpack(self._array, is_versioned, self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        require_present(self._array, self._queue)
        self._is_lent = True
        return {
            "version": 3,
            "data": (0 if 0 in self.shape else self._array.address, False),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": tuple(self._array.strides),
            "stream": self._queue.stream or LEGACY_STREAM,
        }
