"""Arrays on a GPU: their kinds, streams, lifetimes and errors."""

import functools
import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reduc
from cuda_driver import Stream, count, counting, needs_simulator
from gpu_libraries import (
    LIBRARIES,
    DLPackArray,
    InterfaceArray,
    ManagedArray,
    read_in,
    read_interface,
)
from ml_dtypes import bfloat16
from numpy import nan
from numpy.testing import assert_array_equal
from reduc import agg

pytestmark = pytest.mark.usefixtures("gpu")

GRID = np.float32([[3, 0, 7, 1], [2, 9, 4, 4], [8, 5, 0, 6]])
ROW = GRID[1]
KEYS = np.int32([2, 0, 2, -1])

STREAMED = [name for name in LIBRARIES if "torch" in name or name == "cupy"]
FOREIGN = ["dlpack", "interface"]
MUTABLE = STREAMED + FOREIGN


@functools.cache
def _library_named(name):
    return LIBRARIES[name]()


@pytest.fixture
def use(monkeypatch):
    """Gives a library by its name, and lets reduc import it."""

    def use(name):
        library = _library_named(name)
        if library.module:
            monkeypatch.setitem(sys.modules, library.name, library.module)
        return library

    return use


@pytest.fixture(params=LIBRARIES)
def library(request, use):
    return use(request.param)


def only(names):
    return pytest.mark.parametrize("library", names, indirect=True)


def check(library, result, expected):
    """The result is of the library's kind, or reduc's where JAX would cut it."""
    expected = np.asarray(expected)
    is_cut = library.name == "jax" and expected.itemsize == 8
    assert isinstance(result, reduc.DeviceArray if is_cut else library.result_type)
    assert_array_equal(library.get(result), expected, strict=True)


# Every entry point

_spread = reduc.jit(lambda x, by: by * (reduc.max(x, 0) - reduc.min(x, 0)))
_squares = agg.Reducer(lambda x: x * x, np.add)

#: From a function that puts an array on the GPU, to a result and its expected value.
CALLS = {
    "sum": lambda put: (reduc.sum(put(GRID), axis=0), GRID.sum(0)),
    "all of it": lambda put: (reduc.max(put(GRID)), GRID.max()),
    "positions": lambda put: (reduc.argmax(put(GRID), 1), GRID.argmax(1)),
    "bool": lambda put: (reduc.any(put(GRID > 8), 1), [False, True, False]),
    "rank 0": lambda put: (reduc.sum(put(GRID)[1, 1]), GRID[1, 1]),
    "no rows": lambda put: (reduc.sum(put(GRID[:0]), 0), np.float32([0] * 4)),
    "no results": lambda put: (reduc.sum(put(GRID[:0]), 1), np.float32([])),
    "view": lambda put: (reduc.sum(put(GRID).T[1::2], 1), GRID.T[1::2].sum(1)),
    "where": lambda put: (
        reduc.sum(put(GRID), 0, where=put(GRID > 3)),
        GRID.sum(0, where=GRID > 3),
    ),
    "initial": lambda put: (
        reduc.sum(put(GRID), 0, initial=put(ROW)),
        GRID.sum(0) + ROW,
    ),
    "host scalars": lambda put: (
        reduc.nansum(put(GRID), 0, initial=np.float32(5), min_count=1, fill=0),
        GRID.sum(0) + 5,
    ),
    "weights": lambda put: (
        reduc.mean(put(GRID), 1, weights=put(np.float32([1, 0, 0, 1]))),
        np.float32([2, 3, 7]),
    ),
    "ifelse": lambda put: (
        reduc.ifelse(put(GRID > 3), put(ROW), -1.0),
        np.where(GRID > 3, ROW, -1),
    ),
    "transposed result": lambda put: (
        reduc.ifelse(put(GRID > 3).T, put(GRID).T, 0),
        np.where(GRID > 3, GRID, 0).T,
    ),
    "mapreduce": lambda put: (
        reduc.mapreduce(np.subtract, lambda p, q: 2 * p + q, put(GRID), 1, axis=0),
        np.float32([4, 2, 1]) @ (GRID - 1),
    ),
    "jit": lambda put: (_spread(put(GRID), 2), 2 * np.ptp(GRID, 0)),
    "jit by keyword": lambda put: (_spread(put(GRID), by=2), 2 * np.ptp(GRID, 0)),
    "best n": lambda put: (
        reduc.reduce(agg.max_n(put(GRID), 2), 1),
        np.float32([[7, 3], [9, 4], [8, 6]]),
    ),
    "a reducer's own": lambda put: (
        reduc.reduce({"a": _squares(put(GRID)), "b": agg.count()}, 1)["a"],
        (GRID * GRID).sum(1),
    ),
    "groupby": lambda put: (
        reduc.groupby(put(KEYS), agg.mean(put(ROW)), size=3),
        np.float32([9, nan, 3]),
    ),
    "data, and no size": lambda put: (
        reduc.groupby("k", agg.mean("v"), data={"k": put(KEYS), "v": put(ROW)}),
        np.float32([9, nan, 3]),
    ),
    "by": lambda put: (reduc.reduce(agg.by(put(KEYS))), [1, 0, 2]),
    "points, and no range": lambda put: (
        reduc.points(put(ROW), put(GRID[0]), width=2, height=2),
        [[2, 1], [1, 0]],
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_of_the_caller_s_kind(library, name):
    for _ in range(2):  # The second call may take a shortcut.
        check(library, *CALLS[name](library.put))


@only(["torch", "dlpack"])
@pytest.mark.parametrize("dtype", "i1 i2 i4 i8 u1 u2 u4 u8 f2 f8".split())
def test_every_dtype_goes_in_and_out(library, dtype):
    a = GRID.astype(dtype)
    check(library, reduc.max(library.put(a), 0), a.max(0))


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_bfloat16_goes_in_and_out(use, name):
    library = use(name)
    narrow = reduc.sum(library.put(GRID), 0, dtype=bfloat16)
    assert isinstance(narrow, library.result_type) and "bfloat16" in str(narrow.dtype)
    check(library, reduc.sum(narrow, (), dtype=np.float32), GRID.sum(0))


@only(["cupy", *FOREIGN])
def test_negative_strides(library):
    check(library, reduc.sum(library.put(GRID)[::-1, ::-2], 0), GRID[:, ::-2].sum(0))


@only(MUTABLE)
def test_inputs_are_read_in_place_and_when_the_call_runs(library):
    x = library.put(GRID)
    total = agg.sum(x)
    library.assign(x, GRID + 1)
    check(library, reduc.reduce(total, 0), GRID.sum(0) + 3)


@only(MUTABLE)
def test_out(library):
    x, out = library.put(GRID), library.put(np.zeros((4, 2)))
    column = out[:, 1]
    for _ in range(2):
        assert reduc.sum(x, 0, out=column) is column
    assert_array_equal(library.get(out), np.stack([0 * ROW, GRID.sum(0)], 1))
    assert reduc.ifelse(True, 1.5, 0, out=out[0, 0]) is not None
    assert library.get(out)[0, 0] == 1.5
    reduc.sum(x, 0, out=x[0])
    assert_array_equal(library.get(x)[0], GRID.sum(0))


def test_a_missing_result_needs_a_fill(library):
    x, kept = library.put(GRID.astype(np.int32)), library.put(GRID > 6)
    check(library, reduc.max(x, 1, where=kept), np.int32([7, 9, 8]))
    check(library, reduc.max(x, 0, where=kept, fill=-1), np.int32([8, 9, 7, -1]))
    with pytest.raises(ValueError, match="missing.*give a fill"):
        library.get(reduc.max(x, 0, where=kept))


def test_captured_arrays(library):
    x, w = library.put(GRID), library.put(ROW)
    weighted = agg.Reducer(lambda x: x * w, np.add)
    check(library, reduc.mapreduce(lambda x: x * w, np.add, x, axis=1), GRID @ ROW)
    check(library, reduc.reduce(weighted(x), 1), GRID @ ROW)
    check(library, reduc.mapreduce(lambda x: x * w, np.add, 2), 2 * ROW.sum())


@only(MUTABLE)
def test_jit_freezes_what_it_captures(library):
    w = library.put(ROW)
    dot = reduc.jit(lambda x: reduc.sum(x * w, 1))
    check(library, dot(library.put(GRID)), GRID @ ROW)
    library.assign(w, 0 * ROW)
    with library.new_stream():
        check(library, dot(library.put(GRID)), GRID @ ROW)


def test_jit_runs_where_the_captured_array_is(library):
    w = library.put(ROW)
    scaled = reduc.jit(lambda by: reduc.sum(by * w))
    assert [float(scaled(by)) for by in (2, 3)] == [2 * ROW.sum(), 3 * ROW.sum()]


def test_what_jit_shows(library):
    x = library.put(GRID)
    assert "reduc.reduce" in _spread.ir(x, 2)
    assert "block" in _spread.explain(x, 2)
    assert ".entry" in _spread.ptx(x, 2)


def test_labelled_results_are_copied_to_the_host(use):
    pytest.importorskip("xarray")
    put = use("torch").put
    data = {"u": put(ROW), "v": put(GRID[0])}
    image = reduc.points("u", "v", width=2, height=2, data=data, labelled=True)
    assert image.data.tolist() == [[2, 1], [1, 0]]
    assert image.attrs == {"x_range": (2, 9), "y_range": (0, 7)}


# Streams and lifetimes. On the simulator, work runs only once something waits for it.


@only(STREAMED)
@pytest.mark.parametrize("name", ["sum", "initial", "ifelse", "jit", "groupby"])
def test_calls_are_queued_in_the_current_stream(library, name):
    for _ in range(2):
        with library.new_stream():
            check(library, *CALLS[name](library.put))


@only(STREAMED)
def test_a_reducer_runs_in_the_stream_of_its_call(library):
    x = library.put(GRID)
    total = agg.sum(x)
    library.get(x)
    with library.new_stream():
        library.assign(x, GRID + 1)
        check(library, reduc.reduce(total, 0), GRID.sum(0) + 3)


@only(STREAMED)
def test_each_thread_has_its_own_stream(library):
    def run(offset):
        with library.new_stream():
            for _ in range(10):
                total = reduc.sum(library.put(GRID + offset), 0)
                check(library, total, GRID.sum(0) + 3 * offset)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))


@only(MUTABLE)
def test_an_input_may_be_overwritten_at_once(library):
    x = library.put(GRID)
    total = reduc.sum(x, 0)
    library.assign(x, 0 * GRID)
    library.get(x)
    check(library, total, GRID.sum(0))


def test_an_input_may_be_dropped_at_once(library):
    x = library.put(GRID)
    total, alive = reduc.sum(x, 0), weakref.ref(x)
    del x
    assert alive() is None
    library.get(library.put(0 * GRID))
    check(library, total, GRID.sum(0))


@pytest.mark.parametrize("other", ["cupy", "jax", *FOREIGN])
def test_two_libraries_in_one_call(use, other):
    torch, other = use("torch"), use(other)
    with torch.new_stream(), other.new_stream():
        start = other.put(ROW)
        total = reduc.sum(torch.put(GRID), 0, initial=start)
        if other.assign:
            other.assign(start, 0 * ROW)
        other.get(start)
        del start
        check(torch, total, GRID.sum(0) + ROW)


def test_a_captured_array_is_ordered_too(use):
    torch, w = use("torch"), DLPackArray.of(ROW)
    with torch.new_stream():
        total = reduc.mapreduce(lambda x: x * w, np.add, torch.put(GRID), axis=1)
        w.assign(0 * ROW)
        w.to_numpy()
        check(torch, total, GRID @ ROW)


@pytest.mark.parametrize("name", ["sum", "initial", "jit"])
def test_a_result_keeps_cupy_s_stream_alive(use, name):
    cupy = use("cupy")
    with cupy.new_stream() as stream:
        result, expected = CALLS[name](cupy.put)
        stream.synchronize()
    alive = weakref.ref(stream)
    del stream
    assert alive() is not None
    check(cupy, result, expected)
    del result
    assert alive() is None


def test_cupy_s_per_thread_stream(use):
    cupy = use("cupy")

    def run():
        with cupy.module.cuda.Stream.ptds:
            result, expected = CALLS["sum"](cupy.put)
            check(cupy, result, expected)
            return result

    with ThreadPoolExecutor(1) as pool:
        check(cupy, pool.submit(run).result(), GRID.sum(0))


@needs_simulator
@pytest.mark.parametrize(
    "name",
    ["sum", "all of it", "positions", "initial", "ifelse", "mapreduce", "best n"],
)
@only(STREAMED)
def test_nothing_waits(library, name):
    with library.new_stream(), counting("synchronizations") as waits:
        for _ in range(2):
            CALLS[name](library.put)
        x = library.put(ROW)
        reduc.points(x, x, width=2, height=2, x_range=(0, 9), y_range=(0, 9))
        assert waits() == 0


@needs_simulator
@only(FOREIGN)
def test_a_call_on_foreign_arrays_waits_once(library):
    with counting("synchronizations") as waits:
        total = reduc.sum(library.put(GRID), 0, initial=library.put(ROW))
        reduc.max(total)
        assert waits() == 1


@needs_simulator
def test_nothing_leaks(library):
    gc.collect()
    gc.disable()
    try:
        before = count("liveBytes")
        for call in CALLS.values():
            with library.new_stream():
                call(library.put)
        assert count("liveBytes") == before
    finally:
        gc.enable()


@needs_simulator
def test_a_second_device(library):
    for _ in range(2):
        total = reduc.sum(library.put(GRID, device=1), 0)
        check(library, total, GRID.sum(0))
        with pytest.raises(ValueError, match="1.*0|0.*1"):
            reduc.sum(library.put(GRID), 0, initial=total)


# The protocols


@needs_simulator
def test_managed_memory_is_on_the_device_that_the_driver_says():
    total = reduc.sum(ManagedArray.of(GRID, device=1), 0)
    assert total.device == 1
    assert_array_equal(total, GRID.sum(0))


@pytest.mark.parametrize("dtype", [">f4", "M8[s]"])
def test_the_interface_has_numpy_s_types(dtype):
    a = GRID.astype(int).astype(dtype)
    assert_array_equal(reduc.max(InterfaceArray.of(a), 0), a.max(0), strict=True)


def test_the_interface_s_mask_shows_what_is_present():
    x = InterfaceArray.of(GRID.astype(int))
    x.overrides = {"mask": InterfaceArray.of(GRID > 6)}
    highest = reduc.max(x, 0)
    assert highest.to_numpy().tolist() == [8, 9, 7, None]
    assert int(reduc.min(highest)) == 7
    for export in np.asarray, read_interface, lambda x: x.__dlpack__():
        with pytest.raises(ValueError, match="give a fill"):
            export(highest)


def test_the_interface_may_name_no_stream():
    x = InterfaceArray.of(GRID)
    x.stream.synchronize()
    x.overrides = {"stream": None}
    assert float(reduc.sum(x)) == GRID.sum()


def test_a_read_only_out_is_refused():
    out = InterfaceArray.of(ROW)
    out.overrides = {"data": (out.__cuda_array_interface__["data"][0], True)}
    with pytest.raises(ValueError, match="read-only"):
        reduc.sum(InterfaceArray.of(GRID), 0, out=out)


def queued_result():
    """A DeviceArray of the sums of GRID, which nothing has waited for."""
    return reduc.sum(reduc.sum(DLPackArray.of(GRID), ()), 0)


def test_a_device_array_describes_itself():
    total = queued_result()
    assert (total.shape, total.ndim, total.dtype) == ((4,), 1, np.float32)
    assert repr(total) == "<DeviceArray of float32 (4,) on cuda:0>"
    assert total.__dlpack_device__() == (2, 0)
    assert "abcd"[reduc.argmax(total)] == "b" and reduc.all(total)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(total, copy=False)
    for keywords in {"copy": True}, {"dl_device": (1, 0)}:
        with pytest.raises(BufferError):
            total.__dlpack__(**keywords)


def test_a_device_array_orders_its_consumer_s_stream():
    assert_array_equal(read_in(Stream(), queued_result())(), GRID.sum(0))
    assert_array_equal(read_interface(queued_result()), GRID.sum(0))


@only(STREAMED)
def test_a_device_array_outlasts_its_consumer_s_work(library):
    with library.new_stream():
        copied = reduc.sum(library.module.from_dlpack(queued_result()), ())
        queued_result().to_numpy()
        check(library, copied, GRID.sum(0))


@needs_simulator
def test_an_unused_capsule_lets_go():
    gc.collect()
    with counting("liveBytes") as held:
        for version in None, (1, 0):
            capsule = queued_result().__dlpack__(max_version=version)
            assert held() > 0
            del capsule
            assert held() == 0


# Errors


def test_arrays_on_the_host_do_not_mix(library):
    x = library.put(GRID)
    for call in (
        lambda: reduc.sum(x, 0, where=GRID > 3),
        lambda: reduc.sum(x, 0, out=np.empty(4)),
        lambda: reduc.ifelse(GRID > 3, x, 0),
        lambda: reduc.groupby([0, 1, 0], agg.sum(x)),
    ):
        with pytest.raises(ValueError, match="host"):
            call()


def test_errors_in_the_data(library):
    with pytest.raises(ValueError, match="key"):
        reduc.groupby(library.put(KEYS), agg.mean(library.put(ROW)), size=2)
    with pytest.raises(ValueError, match="NaN|no value|empty"):
        reduc.nanargmax(library.put(np.float32([nan, nan])))


def test_an_accumulator_refuses(library):
    sums = reduc.Accumulator(lambda rows: reduc.sum(rows, 0))
    with pytest.raises(ValueError, match="on the CPU.*cuda:0"):
        sums.update(library.put(GRID))
    assert sums.rows == 0


def test_complex_is_refused(library):
    with pytest.raises(TypeError, match="complex64"):
        reduc.sum(library.put(GRID.astype(np.complex64)))


def test_a_jax_array_is_no_out(use):
    put = use("jax").put
    with pytest.raises(TypeError, match="out must be"):
        reduc.sum(put(GRID), 0, out=put(ROW))


@only([name for name in LIBRARIES if "torch" in name])
def test_a_tensor_that_needs_a_gradient_is_refused(library):
    for _ in range(2):
        with pytest.raises(BufferError, match="detach"):
            reduc.sum(library.put(GRID).requires_grad_())


def test_too_large_a_result(library):
    column = library.put(np.zeros((2**20, 1), np.float32))
    with pytest.raises(MemoryError):
        reduc.ifelse(True, column, column.T)
    check(library, *CALLS["sum"](library.put))


def test_no_driver(fresh_python):
    source = """
        import reduc
        class Stray:
            __cuda_array_interface__ = {"data": (64, False), "typestr": "<f4", "shape": (4,)}
        try:
            reduc.sum(Stray())
        except RuntimeError as error:
            print(error)
    """
    assert "CUDA" in fresh_python(source, CUDA_VISIBLE_DEVICES="")
