"""The CUDA driver for tests: the simulator, or with REDUC_TEST_GPU=1 the real one."""

import ctypes
import functools
import os
import weakref
from contextlib import contextmanager
from ctypes import byref, c_int, c_uint64
from pathlib import Path

import numpy as np
import pytest
import reduc

IS_REAL = os.environ.get("REDUC_TEST_GPU") == "1"
needs_simulator = pytest.mark.skipif(IS_REAL, reason="it needs the simulator")

_SONAME = "libcuda.so.1"
_NON_BLOCKING = 1


@functools.cache
def load():
    """Whoever asks for the driver by name from now on gets this one."""
    path = Path(reduc.__file__).parents[2] / "simulator" / _SONAME
    driver = ctypes.CDLL(_SONAME if IS_REAL else path)
    if ctypes.CDLL(_SONAME)._handle != driver._handle:
        pytest.skip("the real driver is loaded already; set REDUC_TEST_GPU=1")
    assert driver.cuInit(0) == 0, "there is no GPU"
    return driver


def count(what):
    """The simulator's "launches", "synchronizations" or "liveBytes"."""
    function = load().simulatorCount
    function.restype = ctypes.c_int64
    return function(what.encode())


@contextmanager
def counting(what):
    """Gives a function that tells by how much a count has grown."""
    start = count(what)
    yield lambda: count(what) - start


def _check(name, *arguments):
    words = [c_uint64(x) if isinstance(x, int) else x for x in arguments]
    if status := getattr(load(), name)(*words):
        text = ctypes.c_char_p()
        load().cuGetErrorString(status, byref(text))
        raise AssertionError(f"{name}: {text.value.decode()}")


@functools.cache
def _context(device):
    context = c_uint64()
    _check("cuDevicePrimaryCtxRetain", byref(context), c_int(device))
    return context


def call(device, name, *arguments):
    """It leaves no context current, so that reduc must see to its own."""
    _check("cuCtxPushCurrent_v2", _context(device))
    try:
        _check(name, *arguments)
    finally:
        _check("cuCtxPopCurrent_v2", byref(c_uint64()))


def _create(device, name, *arguments):
    handle = c_uint64()
    call(device, name, byref(handle), *arguments)
    return handle.value


class Stream:
    """By default a new one that waits for no other, and ends with this object."""

    def __init__(self, device=0, ptr=None):
        self.device, self.ptr = device, ptr
        if ptr is None:
            self.ptr = _create(device, "cuStreamCreate", _NON_BLOCKING)
            weakref.finalize(self, call, device, "cuStreamDestroy_v2", self.ptr)

    def synchronize(self):
        call(self.device, "cuStreamSynchronize", self.ptr)

    def wait_stream(self, earlier):
        event = _create(self.device, "cuEventCreate", 0)
        call(self.device, "cuEventRecord", event, earlier.ptr)
        call(self.device, "cuStreamWaitEvent", self.ptr, event, 0)
        call(self.device, "cuEventDestroy_v2", event)

    def upload(self, address, host):
        arguments = address, host.ctypes.data, host.nbytes, self.ptr
        call(self.device, "cuMemcpyHtoDAsync_v2", *arguments)

    def download(self, address, size):
        host = np.empty(size, np.uint8)
        if size:
            arguments = host.ctypes.data, address, size, self.ptr
            call(self.device, "cuMemcpyDtoHAsync_v2", *arguments)
        self.synchronize()
        return host


class Memory:
    """It is freed in its stream, as soon as that stream allows."""

    def __init__(self, size, stream):
        self.stream, self.address = stream, 0
        if size:
            self.address = _create(stream.device, "cuMemAlloc_v2", size)
            weakref.finalize(self, _free, self.address, stream)


def _free(address, stream):
    if IS_REAL:
        call(stream.device, "cuMemFree_v2", address)
    else:
        call(stream.device, "cuMemFreeAsync", address, stream.ptr)
