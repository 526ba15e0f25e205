"""Dask arrays whose chunks are on a GPU."""

import sys

import dask
import dask.array as da
import numpy as np
import pytest
import reduc
from cuda_driver import IS_REAL, counting, needs_simulator
from gpu_libraries import LIBRARIES
from numpy.testing import assert_array_equal
from reduc import agg

pytestmark = pytest.mark.usefixtures("gpu")

GRID = np.random.default_rng(0).integers(0, 4, (6, 7)).astype("f4")
KEYS = np.int32([2, 0, 2, -1, 0, 3])


@pytest.fixture
def cupy(monkeypatch):
    library = LIBRARIES["cupy"]()
    monkeypatch.setitem(sys.modules, "cupy", library.module)
    if not IS_REAL:
        # Dask makes its metas with these, which the stand-in lacks in whole or in part.
        for name in "__getitem__", "astype", "reshape", "sum":

            def method(self, *arguments, name=name):
                return library.put(np.array(getattr(self.get(), name)(*arguments)))

            setattr(library.result_type, name, method)
    return library


def on_gpu(cupy, values):
    x = da.from_array(values, ((1, 0, 3, 2), (4, 3))[: values.ndim])
    meta = cupy.put(x._meta)
    return x.map_blocks(lambda chunk: cupy.put(chunk.copy()), dtype=x.dtype, meta=meta)


def downloaded(cupy, result):
    def get(chunk):
        assert isinstance(chunk, cupy.result_type)
        return cupy.get(chunk)

    assert isinstance(result._meta, cupy.result_type)
    return result.map_blocks(get, meta=np.empty([0] * result.ndim, result.dtype))


CALLS = {
    "argmax": lambda x, keys: reduc.argmax(x),
    "init": lambda x, keys: reduc.sum(x, axis=0, initial=100),
    "last_n": lambda x, keys: reduc.reduce(agg.where(agg.last_n(x, n=3)), axis=0),
    "fold": lambda x, keys: reduc.mapreduce(None, lambda p, q: p - q, x, axis=1),
    "ifelse": lambda x, keys: reduc.ifelse(x, x, -1),
    "stages": lambda x, keys: reduc.jit(lambda x: (x - x.min(0)).max(1))(x),
    "groupby": lambda x, keys: reduc.groupby(keys, agg.first(x), 4),
    "points": lambda x, keys: reduc.points(keys, keys, width=3, height=2),
}


@pytest.mark.parametrize("name", CALLS)
def test_chunks_are_reduced_where_they_are(name, cupy):
    result = CALLS[name](on_gpu(cupy, GRID), on_gpu(cupy, KEYS))
    actual = downloaded(cupy, result).compute()
    assert_array_equal(actual, CALLS[name](GRID, KEYS), strict=True)


@needs_simulator
def test_nothing_is_copied_to_the_host_or_waited_for(cupy):
    (x,) = dask.persist(on_gpu(cupy, GRID))
    total = reduc.sum(x)
    with counting("synchronizations") as waits, counting("launches") as launches:
        dask.get(dict(total.dask), total.__dask_keys__())
        assert waits() == 0 and launches() >= x.npartitions
    assert downloaded(cupy, total).compute() == GRID.sum()
