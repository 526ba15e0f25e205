"""Memory that faults when it is touched, and a process that may do so."""

import ctypes
import faulthandler
import mmap
import multiprocessing

import numpy as np

_PROT_NONE = 0


def _pages(size):
    """Whole pages, one more than that many bytes need."""
    count = -(-size // mmap.PAGESIZE) + 1
    return np.frombuffer(mmap.mmap(-1, count * mmap.PAGESIZE), np.uint8)


def forbid(array):
    """Makes a contiguous array that starts on a page boundary fault."""
    address, size = ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)
    assert ctypes.CDLL(None).mprotect(address, size, _PROT_NONE) == 0


def after_guard(values):
    """A copy that starts where an unreadable page ends."""
    memory = _pages(values.nbytes)
    forbid(memory[: mmap.PAGESIZE])
    return _copy_into(memory[mmap.PAGESIZE :][: values.nbytes], values)


def before_guard(values):
    """A copy that ends where an unreadable page starts."""
    memory = _pages(values.nbytes)
    forbid(memory[-mmap.PAGESIZE :])
    return _copy_into(memory[: -mmap.PAGESIZE][-values.nbytes :], values)


def beside_guard(view, place):
    """A copy with the same strides, whose bytes `place` puts against a guard."""
    if view.size == 0:
        return view
    first, end = np.lib.array_utils.byte_bounds(view)
    memory = place(np.full(end - first, 0x7F, np.uint8))
    offset = view.ctypes.data - first
    copy = np.ndarray(view.shape, view.dtype, memory, offset, view.strides)
    copy[...] = view
    return copy


def unreadable(shape, dtype):
    array = after_guard(np.empty(shape, dtype))
    forbid(array)
    return array


def _copy_into(memory, values):
    copy = memory.view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def exit_code_of(function):
    """Calls it in a child process: 0 if it returns, and below 0 if it faults."""

    def quietly():
        faulthandler.disable()
        function()

    child = multiprocessing.get_context("fork").Process(target=quietly)
    child.start()
    child.join()
    return child.exitcode
