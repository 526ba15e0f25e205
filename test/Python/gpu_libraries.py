"""The libraries whose GPU arrays reduc takes, each behind the same few functions.

With REDUC_TEST_GPU=1, PyTorch, CuPy and JAX are the real ones. Otherwise stand-ins take
their names, and keep to their rules on streams, lifetimes and layouts.
"""

import ctypes
import importlib
import threading
from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import reduc
from cuda_driver import IS_REAL, Memory, Stream
from ml_dtypes import bfloat16

CUDA, MANAGED = 2, 13
#: What JAX cuts to 32 bits, unless it is told not to.
_WIDE = "int64", "uint64", "float64"


# DLPack


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


_Deleter = ctypes.PYFUNCTYPE(None, c_void_p)


class _Unversioned(ctypes.Structure):
    _fields_ = [("tensor", _Tensor), ("manager", c_void_p), ("deleter", _Deleter)]


class _Versioned(ctypes.Structure):
    _fields_ = [
        ("version", c_int32 * 2),
        ("manager", c_void_p),
        ("deleter", _Deleter),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    ]


def _capsule_function(name, result, *parameters):
    prototype = ctypes.PYFUNCTYPE(result, *parameters)
    return prototype((f"PyCapsule_{name}", ctypes.pythonapi))


_Object, _Name = ctypes.py_object, ctypes.c_char_p
_new_capsule = _capsule_function("New", _Object, c_void_p, _Name, c_void_p)
_name_of = _capsule_function("GetName", _Name, _Object)
_pointer_in = _capsule_function("GetPointer", c_void_p, _Object, _Name)
_rename = _capsule_function("SetName", c_int32, _Object, _Name)

_CAPSULES = {
    b"dltensor": (_Unversioned, b"used_dltensor"),
    b"dltensor_versioned": (_Versioned, b"used_dltensor_versioned"),
}
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
_BFLOAT = 4


def _managed_in(capsule):
    name = _name_of(capsule)
    return _CAPSULES[name][0].from_address(_pointer_in(capsule, name))


def _consume(capsule):
    managed = _managed_in(capsule)
    _rename(capsule, _CAPSULES[_name_of(capsule)][1])
    return managed


class _Borrowed:
    def __init__(self, managed):
        self._managed = managed

    def __del__(self):
        self._managed.deleter(ctypes.addressof(self._managed))


class _Holder(np.ndarray):
    """It can hold another object, for as long as a capsule holds it."""


class _GpuArray:
    """Device memory, laid out like a NumPy array whose own elements mean nothing."""

    def __init__(self, layout, address, ordinal, owner):
        self._layout, self._address = layout, address
        self._ordinal, self._owner = ordinal, owner

    @classmethod
    def _upload(cls, values, stream):
        """It has the strides and alignment of `values`, and is queued in `stream`."""
        first, end = _bounds(values)
        padding = first % 16 if values.size else 0
        memory = Memory(padding + end - first, stream)
        address = memory.address + padding + values.ctypes.data - first
        layout = _layout(values.dtype, values.shape, values.strides)
        array = cls(layout, address if values.size else 0, stream.device, memory)
        array._write(values, stream)
        return array

    @classmethod
    def _borrow(cls, managed):
        tensor = managed.tensor
        assert (tensor.device_type, tensor.lanes) == (CUDA, 1)
        size = tensor.bits // 8
        dtype = bfloat16 if tensor.code == _BFLOAT else f"{_KINDS[tensor.code]}{size}"
        strides = [stride * size for stride in tensor.strides[: tensor.ndim]]
        layout = _layout(dtype, tensor.shape[: tensor.ndim], strides)
        address = tensor.data + tensor.byte_offset
        return cls(layout, address, tensor.device, _Borrowed(managed))

    def _span(self):
        first, end = _bounds(self._layout)
        return self._layout.ctypes.data - first, end - first

    def _write(self, values, stream):
        """It also overwrites the gaps between its elements."""
        offset, size = self._span()
        if size:
            host = np.full(size, 0x7F, np.uint8)
            self._over(host, offset)[...] = values
            stream.upload(self._address - offset, host)

    def _read(self, stream):
        offset, size = self._span()
        host = stream.download(self._address - offset, size)
        return self._over(host, offset).copy() if size else self._layout.copy()

    def _over(self, host, offset):
        return np.ndarray(self.shape, self.dtype, host, offset, self._layout.strides)

    def _export(self, max_version=None, device_type=CUDA):
        """NumPy's capsule, made to point at the device."""
        is_bfloat = self.dtype == bfloat16
        holder = self._layout.view("u2" if is_bfloat else self.dtype, _Holder)
        holder.held = self._owner
        capsule = holder.__dlpack__(max_version=max_version)
        tensor = _managed_in(capsule).tensor
        tensor.data, tensor.device_type = self._address, device_type
        tensor.device = 0 if device_type == MANAGED else self._ordinal
        tensor.code = _BFLOAT if is_bfloat else tensor.code
        return capsule

    def _like(self, layout):
        address = self._address + layout.ctypes.data - self._layout.ctypes.data
        return type(self)(layout, address, self._ordinal, self._owner)

    shape = property(lambda self: self._layout.shape)
    ndim = property(lambda self: self._layout.ndim)
    dtype = property(lambda self: self._layout.dtype)
    T = property(lambda self: self._like(self._layout.T))

    def __getitem__(self, index):
        return self._like(self._layout[(*np.index_exp[index], ...)])


def _bounds(array):
    return np.lib.array_utils.byte_bounds(array) if array.size else (0, 0)


def _layout(dtype, shape, strides):
    if 0 in shape:
        return np.empty(shape, dtype)
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides)]
    memory = np.empty(sum(map(abs, reaches)) + np.dtype(dtype).itemsize, np.uint8)
    return np.ndarray(shape, dtype, memory, -sum(min(x, 0) for x in reaches), strides)


def _order(producer, consumer):
    """What `__dlpack__` does with its `stream`, for which 0 is not allowed."""
    assert consumer is None or consumer == -1 or consumer > 0
    if consumer != -1:
        Stream(producer.device, consumer or 1).wait_stream(producer)


def _import(cls, source, stream_on):
    """What `from_dlpack` does with an array, or with a capsule."""
    if hasattr(source, "__dlpack__"):
        stream = stream_on(source.__dlpack_device__()[1]).ptr or 1
        source = source.__dlpack__(stream=stream, max_version=(1, 0))
    return cls._borrow(_consume(source))


class _Current(threading.local):
    """A library's current device, and its stream on each."""

    def __init__(self):
        self.device, self._streams = 0, {}

    def stream(self, device=None):
        device = self.device if device is None else device
        return self._streams.get(device) or Stream(device, ptr=0)

    def enter(self, stream):
        earlier = self._streams
        self._streams = earlier | {stream.device: stream}
        return earlier

    def leave(self, earlier):
        self._streams = earlier


# Arrays that speak one protocol and nothing else. They also run on a real GPU.


class Foreign(_GpuArray):
    """It is written and freed in a stream of its own, which no consumer is told of."""

    @classmethod
    def of(cls, values, device=0):
        return cls._upload(values, Stream(device))

    @property
    def stream(self):
        return self._owner.stream

    def assign(self, values):
        self._write(values, self.stream)

    def to_numpy(self):
        return self._read(self.stream)


class DLPackArray(Foreign):
    def __dlpack_device__(self):
        return CUDA, self._ordinal

    def __dlpack__(self, *, stream=None, max_version=None):
        _order(self.stream, stream)
        return self._export(max_version)


class ManagedArray(Foreign):
    """It has the first form of the protocol, and calls its device 0."""

    def __dlpack_device__(self):
        return MANAGED, 0

    def __dlpack__(self, stream=None):
        _order(self.stream, stream)
        return self._export(device_type=MANAGED)


class InterfaceArray(Foreign):
    #: Entries that replace its own.
    overrides = {}

    @property
    def __cuda_array_interface__(self):
        return {
            "version": 3,
            "data": (self._address if self._layout.size else 0, False),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": None
            if self._layout.flags.c_contiguous
            else self._layout.strides,
            "stream": self.stream.ptr,
        } | self.overrides


def read_in(stream, array):
    """Takes an array through DLPack now. Gives a function that reads it in `stream`."""
    borrowed = _import(_GpuArray, array, lambda _: stream)
    return lambda: borrowed._read(stream)


def read_interface(array):
    """As a consumer of `__cuda_array_interface__` does, in a stream of its own."""
    interface, stream = array.__cuda_array_interface__, Stream(array.device)
    assert interface["version"] == 3 and interface["stream"] != 0
    stream.wait_stream(Stream(array.device, interface["stream"]))
    layout = _layout(interface["typestr"], interface["shape"], interface["strides"])
    return _GpuArray(layout, interface["data"][0], array.device, array)._read(stream)


# Stand-ins


def _ordinal(device):
    return int(str(device).removeprefix("cuda:"))


def _exchange_api(cls, current):
    """A capsule of DLPack's table of C functions."""

    def from_object(tensor, out):
        out[0] = ctypes.addressof(_consume(tensor._export((1, 0))))
        return 0

    def to_object(address, out):
        tensor = cls._borrow(_Versioned.from_address(address))
        ctypes.pythonapi.Py_IncRef(_Object(tensor))
        out[0] = id(tensor)
        return 0

    def current_stream(device_type, device, out):
        out[0] = current.stream(device).ptr
        return 0

    def function(body, *parameters):
        callback = ctypes.PYFUNCTYPE(c_int32, *parameters, POINTER(c_uint64))(body)
        cls._callbacks.append(callback)
        return ctypes.cast(callback, c_void_p).value

    cls._callbacks = []
    cls._table = (c_uint64 * 7)(
        1 | 3 << 32,
        0,
        0,
        function(from_object, _Object),
        function(to_object, c_void_p),
        0,
        function(current_stream, c_int32, c_int32),
    )
    return _new_capsule(cls._table, b"dlpack_exchange_api", None)


def _torch(has_exchange_api):
    current, every_stream = _Current(), []

    class Tensor(_GpuArray):
        __module__ = "torch"
        is_cpu, is_cuda, layout, requires_grad = False, True, "torch.strided", False
        device = property(lambda self: f"cuda:{self._ordinal}")

        def requires_grad_(self):
            self.requires_grad = True
            return self

        def is_neg(self):
            return False

        def cpu(self):
            return SimpleNamespace(
                numpy=lambda: self._read(current.stream(self._ordinal))
            )

        def copy_(self, values):
            self._write(values, current.stream(self._ordinal))

        def __dlpack_device__(self):
            return CUDA, self._ordinal

        def __dlpack__(self, *, stream=-1, max_version=None):
            if self.requires_grad:
                raise BufferError("it requires a gradient, so use detach")
            if self._ordinal != current.device:
                raise BufferError("it is not on the current device")
            _order(current.stream(), stream)
            return self._export(max_version)

    class TorchStream(Stream):
        cuda_stream = property(lambda self: self.ptr)

    def new_stream():
        every_stream.append(TorchStream())  # PyTorch never destroys one.
        return every_stream[-1]

    @contextmanager
    def on_stream(stream):
        earlier = current.enter(stream)
        yield
        current.leave(earlier)

    @contextmanager
    def on_device(device):
        earlier, current.device = current.device, _ordinal(device)
        try:
            yield
        finally:
            current.device = earlier

    def as_tensor(values, device):
        return Tensor._upload(values, current.stream(_ordinal(device)))

    if has_exchange_api:
        Tensor.__dlpack_c_exchange_api__ = _exchange_api(Tensor, current)
    return SimpleNamespace(
        Tensor=Tensor,
        strided=Tensor.layout,
        as_tensor=as_tensor,
        from_numpy=lambda values: values,
        from_dlpack=lambda source: _import(Tensor, source, current.stream),
        cuda=SimpleNamespace(
            Stream=new_stream,
            stream=on_stream,
            device=on_device,
            current_stream=lambda device: TorchStream(
                device, current.stream(device).ptr
            ),
        ),
    )


def _cupy():
    current = _Current()

    class ndarray(_GpuArray):
        __module__ = "cupy"
        strides = property(lambda self: self._layout.strides)

        @property
        def data(self):
            return SimpleNamespace(ptr=self._address, device_id=self._ordinal)

        def get(self):
            return self._read(current.stream(self._ordinal))

        def set(self, values):
            self._write(values, current.stream(self._ordinal))

    class CuPyStream(Stream):
        def __init__(self, non_blocking=False, ptr=None):
            super().__init__(current.device, ptr)

        def __enter__(self):
            self._earlier = current.enter(self)
            return self

        def __exit__(self, *_):
            current.leave(self._earlier)

    @contextmanager
    def on_device(device):
        earlier, current.device = current.device, device
        yield
        current.device = earlier

    CuPyStream.ptds = CuPyStream(ptr=2)
    return SimpleNamespace(
        ndarray=ndarray,
        asarray=lambda values: ndarray._upload(values, current.stream()),
        from_dlpack=lambda source: _import(ndarray, source, current.stream),
        cuda=SimpleNamespace(
            Stream=CuPyStream,
            Device=on_device,
            get_current_stream=current.stream,
            runtime=SimpleNamespace(is_hip=False),
        ),
    )


def _jax():
    compute = {}

    def stream_on(device):
        return compute.get(device) or compute.setdefault(device, Stream(device))

    class ArrayImpl(_GpuArray):
        __module__ = "jaxlib._jax"

        def __dlpack_device__(self):
            return CUDA, self._ordinal

        def __dlpack__(self, *, stream=None, max_version=None):
            assert stream != -1, "JAX takes every number for a stream"
            _order(stream_on(self._ordinal), stream)
            return self._export()

        def __array__(self, dtype=None, copy=None):
            assert not isinstance(self._owner, _Borrowed), "JAX may let go too early"
            return self._read(stream_on(self._ordinal))

        def copy(self):
            return device_put(self._read(stream_on(self._ordinal)), self._ordinal)

        def block_until_ready(self):
            stream_on(self._ordinal).synchronize()
            return self

    def canonicalize_dtype(dtype):
        return np.dtype(dtype.str[:2] + "4") if dtype.name in _WIDE else dtype

    def device_put(values, device):
        values = np.array(values, canonicalize_dtype(values.dtype), order="C")
        return ArrayImpl._upload(values, stream_on(device))

    def from_dlpack(source):
        device = source.__dlpack_device__()[1]
        capsule = source.__dlpack__(stream=stream_on(device).ptr)
        assert _name_of(capsule) == b"dltensor"
        array = ArrayImpl._borrow(_consume(capsule))
        assert array._layout.flags.c_contiguous and array._address % 16 == 0
        assert canonicalize_dtype(array.dtype) == array.dtype, "it would be cut"
        return array

    return SimpleNamespace(
        Array=ArrayImpl,
        device_put=device_put,
        devices=lambda _: [0, 1],
        ensure_compile_time_eval=nullcontext,
        dtypes=SimpleNamespace(canonicalize_dtype=canonicalize_dtype),
        numpy=SimpleNamespace(from_dlpack=from_dlpack),
    )


# What the tests use


@dataclass
class Library:
    name: str
    #: What reduc must find under that name, and the class of the results.
    module: object
    result_type: type
    #: These three are queued where the library's own functions would be.
    put: Callable
    to_numpy: Callable
    assign: Callable = None
    #: Gives a context manager, within which a new stream is current.
    new_stream: Callable = nullcontext

    def get(self, result):
        is_own = isinstance(result, reduc.DeviceArray)
        return np.asarray(result if is_own else self.to_numpy(result))


def _torch_library(has_exchange_api=True):
    torch = importlib.import_module("torch") if IS_REAL else _torch(has_exchange_api)
    return Library(
        "torch",
        torch,
        torch.Tensor,
        lambda values, device=0: torch.as_tensor(values, device=f"cuda:{device}"),
        lambda tensor: tensor.cpu().numpy(),
        lambda tensor, values: tensor.copy_(torch.from_numpy(values)),
        lambda: torch.cuda.stream(torch.cuda.Stream()),
    )


def _cupy_library():
    cupy = importlib.import_module("cupy") if IS_REAL else _cupy()

    def put(values, device=0):
        with cupy.cuda.Device(device):
            return cupy.asarray(values)

    return Library(
        "cupy",
        cupy,
        cupy.ndarray,
        put,
        cupy.ndarray.get,
        cupy.ndarray.set,
        lambda: cupy.cuda.Stream(non_blocking=True),
    )


def _jax_library():
    jax = importlib.import_module("jax") if IS_REAL else _jax()

    def put(values, device=0):
        return jax.device_put(values, jax.devices("gpu")[device])

    return Library("jax", jax, jax.Array, put, np.asarray)


def _foreign_library(cls):
    return Library("", None, reduc.DeviceArray, cls.of, cls.to_numpy, cls.assign)


LIBRARIES = {
    "torch": _torch_library,
    "cupy": _cupy_library,
    "jax": _jax_library,
    "dlpack": lambda: _foreign_library(DLPackArray),
    "interface": lambda: _foreign_library(InterfaceArray),
}
if not IS_REAL:
    LIBRARIES["older torch"] = lambda: _torch_library(has_exchange_api=False)
