"""One `distributed` cluster, of two worker processes on loopback.

REDUC_TEST_CASES and REDUC_TEST_SEED steer the random cases.
"""

import itertools
import os
import runpy
import signal
import threading
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
import reduc
from dask_chunks import check_random_bins, check_random_program, cut
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from random_bins import seeds
from reduc import agg

pytestmark = pytest.mark.usefixtures("client")

EXAMPLE = Path(__file__).parents[2] / "docs/examples/dask_parquet.py"


@pytest.fixture(scope="module")
def client():
    """While it is open, it is Dask's scheduler."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=None,
            env={"REDUC_NUM_THREADS": "4"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("seed", seeds(3))
def test_random_call(seed):
    check_random_program(1000 + seed, is_traced=False)


@pytest.mark.parametrize("seed", seeds(1))
def test_random_program(seed):
    check_random_program(1000 + seed, is_traced=True)


@pytest.mark.parametrize("seed", seeds(3))
def test_random_bins(seed):
    check_random_bins(1000 + seed)


def persisted_on_each(client, chunk, count):
    """A vector of that chunk over and over, with `count` copies on each worker."""
    workers = list(client.nthreads()) * count
    copies = [client.scatter(chunk, workers=[each], hash=False) for each in workers]
    return da.concatenate(
        [da.from_delayed(x, chunk.shape, chunk.dtype) for x in copies]
    )


def compilations():
    return reduc.cache_info().compilations


def test_a_worker_compiles_each_kernel_once_and_the_client_none(client):
    x = persisted_on_each(client, np.arange(5000, dtype="u2"), count=20)
    before, own = client.run(compilations), compilations()
    for factor in 3, 5, 7:
        total = reduc.mapreduce(lambda x, k=factor: x * k > 9, np.add, x, dtype=int)
        assert total.compute() == 40 * (4999 - 9 // factor)
    # One for the chunks, and on any worker that gets them, a merge and a finish.
    for worker, count in client.run(compilations).items():
        assert 1 <= count - before[worker] <= 3
    assert compilations() == own


def native_threads():
    python = {str(thread.native_id) for thread in threading.enumerate()}
    return set(os.listdir("/proc/self/task")) - python


def test_a_task_starts_none_of_reduc_s_threads(client):
    x = persisted_on_each(client, np.ones(2**21, "f4"), count=1)
    before = client.run(native_threads)
    assert reduc.sum(x).compute() == 2**22
    assert client.run(native_threads) == before
    # The same call outside a task does.
    client.run(lambda: reduc.sum(np.ones(2**21, "f4")))
    assert all(now > before[x] for x, now in client.run(native_threads).items())


def test_persisted_partitions_are_not_made_again(client, tmp_path):
    def logged(partition):
        with open(tmp_path / "log", "a") as log:
            log.write(".")
        return partition

    frame = dd.from_dict({"x": np.arange(40.0), "y": np.arange(40) % 2}, 10)
    frame = frame.map_partitions(logged, meta=frame._meta).persist()
    rows = reduc.points(
        "x", "y", agg.where(agg.last("x")), data=frame, width=2, height=2
    )
    assert_array_equal(rows.compute(), [[18, 38], [19, 39]])
    assert (tmp_path / "log").read_text() == "." * 10


def test_a_masked_result_of_a_narrow_type_comes_back():
    highest = reduc.reduce(agg.max_n(cut(np.int8([1, 2]), (1, 1)), n=3))
    assert highest.compute().tolist() == [2, 1, None]


def test_the_example_checks_itself(tmp_path):
    example = runpy.run_path(EXAMPLE)
    example["write_walks"](tmp_path, files=3, rows=20_000)
    example["draw"](tmp_path)


#: Counts the chunks that a worker loads.
_loads = itertools.count(1)


def load_or_die(chunk, marker):
    """The first worker to come to its tenth chunk dies, with what it has made."""
    if next(_loads) == 10:
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return chunk
        os.kill(os.getpid(), signal.SIGKILL)
    return chunk


def test_killing_a_worker_leaves_the_answer_unchanged(client, tmp_path):
    def summarise(x):
        fold = agg.Reducer(lambda x: x, lambda p, q: 3 * p + q)
        reducers = agg.sum(x, initial=100), agg.where(agg.max_n(x, n=5)), fold(x)
        return reduc.reduce(reducers)

    values, marker = np.random.default_rng(0).integers(50, size=4000), tmp_path / "died"
    x = cut(values, (100,) * 40, load=lambda chunk: load_or_die(chunk, marker))
    before = set(client.run(os.getpid).values())
    results = client.compute(summarise(x), sync=True)
    for actual, expected in zip(results, summarise(values), strict=True):
        assert_array_equal(actual, expected, strict=True)
    client.wait_for_workers(2)
    assert marker.exists() and set(client.run(os.getpid).values()) != before
