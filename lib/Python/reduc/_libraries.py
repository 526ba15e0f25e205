"""How each library's GPU arrays are read, ordered and made. None is imported early."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._core import Array, Queue
from ._device_array import DeviceArray, require_present
from ._dlpack import LEGACY_STREAM, NO_STREAM, Finished, is_on_gpu, view_tensor


class Rank(IntEnum):
    """Of a call's arrays, the one of the highest rank gives the stream and the kind."""

    FOREIGN = 0
    OWN = 1
    JAX = 2
    CUPY = 3
    TORCH = 4


class Library(NamedTuple):
    rank: Rank
    #: None for an array on the host.
    view: Callable[[Any], Array | None]
    #: From an array and its device, a stream in which the array is ready now.
    queue_of: Callable[[Any, int], Queue]
    #: None for a result that the library cannot hold.
    wrap: Callable[[Array], Any] | None = None

    @property
    def frees_in_its_queue(self) -> bool:
        """Whether its arrays may be dropped while work on them waits in that stream."""
        return self.rank not in (Rank.FOREIGN, Rank.JAX)

    def deliver(self, result: Array, queue: Queue) -> Any:
        if self.wrap and not result.is_time:
            if result.mask is not None:
                require_present(result, queue)
            if (wrapped := self.wrap(result)) is not None:
                return wrapped
        return DeviceArray(result, queue)


def library_of(value: Any) -> Library | None:
    """None unless it is of a kind that can be on a GPU."""
    if known := _library_of_class(type(value)):  # type: ignore[arg-type]
        return known
    if hasattr(value, "__dlpack__"):
        return _DLPACK
    return _CUDA_ARRAY if hasattr(value, "__cuda_array_interface__") else None


@lru_cache(maxsize=256)
def _library_of_class(cls: type) -> Library | None:
    for base in cls.__mro__:
        make = _BY_CLASS.get((base.__module__.partition(".")[0], base.__name__))
        if make:
            library = make(cls)
            if library.rank >= Rank.CUPY:
                _core.serve_plainly(
                    cls, library.view, library.queue_of, library.deliver
                )
            return library
    return None


def _torch(cls: type) -> Library:
    import torch

    # Its Python methods take longer than a launch. A subclass may override them.
    exchange = _core.Exchange.of(cls) if cls is torch.Tensor else None
    strided = torch.strided

    def view(tensor: Any) -> Array | None:
        if tensor.is_cpu:
            return None
        if exchange and tensor.is_cuda and tensor.layout is strided:
            if not (tensor.requires_grad or tensor.is_neg()):
                return exchange.view(tensor)
        if not is_on_gpu(tensor):
            return None
        with torch.cuda.device(tensor.device):  # It exports from no other.
            return view_tensor(tensor, stream=NO_STREAM)

    if exchange:
        return Library(Rank.TORCH, view, exchange.queue_of, exchange.wrap)
    return Library(
        Rank.TORCH,
        view,
        lambda _, device: Queue(device, torch.cuda.current_stream(device).cuda_stream),
        lambda result: torch.from_dlpack(_core.to_dlpack(result)),
    )


def _cupy(_: type) -> Library:
    import cupy

    def view(array: Any) -> Array:
        # DLPack counts strides in elements, and CuPy's need not be whole ones.
        data, layout = array.data, (array.dtype, array.shape, array.strides)
        return Array.on_device(data.device_id, data.ptr, *layout, True, array)

    def queue_of(_: Any, device: int) -> Queue:
        stream = cupy.cuda.get_current_stream(device)
        return Queue(device, stream.ptr, stream)

    if cupy.cuda.runtime.is_hip:
        return _DLPACK
    return Library(
        Rank.CUPY,
        view,
        queue_of,
        lambda result: cupy.from_dlpack(_core.to_dlpack(result)),
    )


def _jax(_: type) -> Library:
    import jax

    def wrap(result: Array) -> Any:
        # Unless JAX has 64-bit types switched on, it would cut them silently.
        if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
            return None
        # JAX lets go of borrowed memory while its kernels still wait to read it, in a
        # stream that it does not show. So it gets a copy of its own.
        with jax.ensure_compile_time_eval():
            borrowed = jax.numpy.from_dlpack(Finished(result))
            return borrowed.copy().block_until_ready()

    # Its arrays never change, so they stay ready. It takes only row-major ones.
    return Library(
        Rank.JAX, _view_dlpack, lambda _, device: Queue(device, keep_order=False), wrap
    )


def _own(_: type) -> Library:
    return Library(Rank.OWN, lambda array: array._array, lambda array, _: array._queue)


_BY_CLASS: dict[tuple[str, str], Callable[[type], Library]] = {
    ("torch", "Tensor"): _torch,
    ("cupy", "ndarray"): _cupy,
    ("jaxlib", "ArrayImpl"): _jax,
    ("reduc", "DeviceArray"): _own,
}


def _view_dlpack(tensor: Any) -> Array | None:
    return view_tensor(tensor, stream=LEGACY_STREAM) if is_on_gpu(tensor) else None


def _queue_of_dlpack(tensor: Any, device: int) -> Queue:
    # A reducer may have taken its view long ago, and only an export orders streams.
    _view_dlpack(tensor)
    return Queue(device)


def _view_cuda_array(value: Any) -> Array:
    interface = value.__cuda_array_interface__
    address, is_read_only = interface["data"]
    array = Array.on_device(
        _core.device_of(address) if address else 0,
        address or 0,
        np.dtype(interface["typestr"]),
        interface["shape"],
        interface.get("strides"),
        not is_read_only,
        value,
    )
    mask = interface.get("mask")
    return array if mask is None else array.with_validity(_view_cuda_array(mask))


def _queue_of_cuda_array(value: Any, device: int) -> Queue:
    interface = value.__cuda_array_interface__
    queue = Queue(device, interface.get("stream") or 0)
    if (mask := interface.get("mask")) is not None:
        queue.follow(_queue_of_cuda_array(mask, device))
    return queue


_DLPACK = Library(Rank.FOREIGN, _view_dlpack, _queue_of_dlpack)
_CUDA_ARRAY = Library(Rank.FOREIGN, _view_cuda_array, _queue_of_cuda_array)
