"""reduc shares a process with other threads, with forks and with other libraries."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
import reduc
import threadpoolctl
from reduc import agg

#: `use` runs a call that is large enough for every thread, and checks its result.
PRELUDE = """
    import os, threading
    import numpy as np, reduc

    def use(dtype="i4"):
        assert reduc.sum(np.broadcast_to(np.ones(4096, dtype), (4096, 4096))) == 2**24

    def threads():
        return set(os.listdir("/proc/self/task"))

    def threads_started_by(action):
        before = threads()
        action()
        return threads() - before

    def in_child(action):
        if (child := os.fork()) == 0:
            action()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
"""

#: Each way from Python into a kernel, as a function of a vector.
ENTRIES = {
    "shortcut": "reduc.sum",
    "general": "lambda a: reduc.sum(a, initial=1)",
    "out": "lambda a: reduc.sum(a, out=np.empty(()))",
    "mapreduce": "lambda a: reduc.mapreduce(abs, np.add, a)",
    "reduce": "lambda a: reduc.reduce(reduc.agg.max(a))",
    "jit": "reduc.jit(lambda a: reduc.sum(a * a))",
    "ifelse": "lambda a: reduc.ifelse(a, a, 0)",
}


@pytest.fixture(autouse=True)
def restore_thread_count():
    count = reduc.get_num_threads()
    yield
    reduc.set_num_threads(count)


def lets_other_threads_run(function, a):
    """With preemption off, this thread resumes early only if the GIL is given up."""
    resumed, finished = [], []

    def work():
        for _ in range(20_000):
            if not resumed:
                function(a)
        finished.append(True)

    function(a)
    worker, interval = threading.Thread(target=work), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        resumed.append(not finished)
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    return resumed[0]


@pytest.mark.parametrize("entry", ENTRIES)
def test_a_large_call_releases_the_gil(entry):
    assert lets_other_threads_run(eval(ENTRIES[entry]), np.ones(1 << 20))


def test_a_small_call_keeps_the_gil():
    assert not lets_other_threads_run(reduc.sum, np.ones(100))


def test_many_threads_compile_and_call_at_once():
    reduc.set_num_threads(4)
    barrier = threading.Barrier(8)
    spread = reduc.jit(lambda a: reduc.max(a, axis=0) - reduc.min(a, axis=0))

    def work(seed):
        # Pairs of threads race for the same kernels.
        dtype = ["u1", "i2", "u4", "i8"][seed % 4]
        a = np.random.default_rng(seed).integers(0, 100, (900, 700), dtype)
        wanted = a.sum(1), a.argmax(), np.ptp(a, 0), (a ^ seed).sum(dtype=dtype)
        barrier.wait()
        for _ in range(10):
            actual = (
                reduc.sum(a, axis=1),
                reduc.reduce(agg.where(agg.max(a))),
                spread(a),
                reduc.mapreduce(lambda x: x ^ seed, np.add, a),
            )
            np.testing.assert_equal(actual, wanted)

    with ThreadPoolExecutor(barrier.parties) as pool:
        list(pool.map(work, range(barrier.parties)))


def test_the_thread_count_does_not_change_the_bits():
    a = np.random.default_rng(0).normal(size=(2000, 1500)).astype(np.float32)

    def bits(count):
        reduc.set_num_threads(count)
        calls = [(reduc.sum, None), (reduc.sum, 0), (reduc.var, 0), (reduc.mean, 1)]
        return [function(a, axis).tobytes() for function, axis in calls]

    assert bits(1) == bits(2) == bits(7)


def test_a_forked_child_compiles_and_has_threads_of_its_own(fresh_python):
    script = """
        import multiprocessing

        def child():
            assert threads_started_by(use)
            use("u2")
            in_child(use)

        use()
        in_child(child)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(reduc.sum, [np.ones(10**6), np.arange(4)]) == [10**6, 6]
        use()
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="3")


def test_a_fork_while_other_threads_compile_and_run(fresh_python):
    script = """
        def keep_compiling():
            for dtype in "i1 u1 i2 u2 u4 i8 u8 f4 f8".split():
                use(dtype)
                reduc.mapreduce(abs, np.maximum, np.ones(9, dtype))

        worker = threading.Thread(target=keep_compiling)
        worker.start()
        for _ in range(8):
            in_child(lambda: (use(), reduc.mapreduce(abs, np.add, [1])))
        worker.join()
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="3")


def test_a_fork_under_way_when_another_thread_makes_the_first_call(fresh_python):
    # The C library ignores a fork handler that is added once a fork has begun.
    script = """
        import ctypes

        begun, compiling = threading.Event(), threading.Event()

        def first_calls():
            begun.wait()
            use()
            compiling.set()

        @ctypes.CFUNCTYPE(None)
        def stall():
            begun.set()
            compiling.wait()

        def child():
            assert threads_started_by(use)

        worker = threading.Thread(target=first_calls)
        worker.start()
        register = getattr(ctypes.CDLL(None), "__register_atfork")
        assert register(stall, None, None, None) == 0
        in_child(child)
        worker.join()
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="3")


PIN = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"


def test_the_default_is_the_cpus_that_the_process_may_use(fresh_python):
    default = int(fresh_python(PRELUDE, "print(reduc.get_num_threads())"))
    assert 1 <= default <= len(os.sched_getaffinity(0))
    script = "print(reduc.get_num_threads(), len(threads_started_by(use)))"
    assert fresh_python(PRELUDE, PIN, script) == "1 0"


def test_a_child_that_pins_itself_starts_no_threads(fresh_python):
    script = f"""
        def child():
            {PIN}
            assert reduc.get_num_threads() == 1
            assert not threads_started_by(use)

        use()
        in_child(child)
    """
    fresh_python(PRELUDE, script)


def test_workers_stay_on_the_allowed_cpus(fresh_python):
    script = """
        used = [os.sched_getaffinity(int(id)) for id in threads_started_by(use)]
        assert used and all(cpus == os.sched_getaffinity(0) for cpus in used)
    """
    fresh_python(PRELUDE, PIN, script, REDUC_NUM_THREADS="3")


def test_the_variable_sets_the_default_and_the_function_overrides_it(fresh_python):
    script = """
        assert reduc.get_num_threads() == 5
        reduc.set_num_threads(1)
        assert not threads_started_by(use)
        reduc.set_num_threads(3)
        assert reduc.get_num_threads() == 3
        assert 1 <= len(threads_started_by(use)) <= 2
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="5")


def test_a_bad_variable_is_named(fresh_python):
    script = """
        try:
            use()
        except ValueError as error:
            print(error)
    """
    message = fresh_python(PRELUDE, script, REDUC_NUM_THREADS="many")
    assert "REDUC_NUM_THREADS=many" in message


@pytest.mark.parametrize(
    ("count", "error"),
    [(0, ValueError), (-1, ValueError), (10**6, ValueError), (1.5, TypeError)],
)
def test_a_bad_thread_count_changes_nothing(count, error):
    reduc.set_num_threads(np.int64(3))
    with pytest.raises(error):
        reduc.set_num_threads(count)
    assert reduc.get_num_threads() == 3


@pytest.mark.parametrize("first", ["threadpoolctl", "reduc"])
def test_threadpoolctl_limits_and_restores(fresh_python, first):
    script = """
        import threadpoolctl

        with threadpoolctl.threadpool_limits(1):
            assert not threads_started_by(use)
        assert threads_started_by(use)
        print(reduc.get_num_threads())
    """
    printed = fresh_python(f"import {first}", PRELUDE, script, REDUC_NUM_THREADS="3")
    assert printed == "3"


def test_threadpoolctl_describes_reduc():
    reduc.set_num_threads(5)
    (info,) = threadpoolctl.ThreadpoolController().select(user_api="reduc").info()
    assert (info["num_threads"], info["version"]) == (5, reduc.__version__)


def test_idle_threads_sleep(fresh_python):
    script = """
        import pathlib, time

        def activity(id):
            status = pathlib.Path(f"/proc/self/task/{id}/status").read_text()
            return [x for x in status.splitlines() if "State" in x or "ctxt" in x]

        def all_sleep_through(seconds):
            before = [activity(id) for id in workers]
            time.sleep(seconds)
            after = [activity(id) for id in workers]
            return before == after and all("sleeping" in state for state, *_ in after)

        workers = threads_started_by(use)
        assert workers
        # On a busy machine, a worker may not have reached its sleep yet.
        assert any(all_sleep_through(0.2) for _ in range(50))
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="4")


def test_importing_and_calling_load_no_optional_library(fresh_python):
    script = """
        import sys, numpy

        before = len(os.listdir("/proc/self/task"))
        import reduc

        assert len(os.listdir("/proc/self/task")) == before
        assert reduc.cache_info().compilations == 0
        reduc.nanmean([1.0], axis=0)
        reduc.mapreduce(abs, numpy.add, numpy.ones(2))
        print(*sys.modules)
    """
    loaded = set(fresh_python("import os", script).split())
    optional = "numpy.ma pandas xarray pyarrow ml_dtypes torch jax numba dask scipy"
    assert not loaded & set(optional.split())


def test_numpy_is_the_only_library_needed(fresh_python):
    hide = "import sys; sys.modules.update(threadpoolctl=None, ml_dtypes=None)"
    fresh_python(hide, PRELUDE, "use()")


#: Numba and JAX each bring an LLVM of their own, and PyTorch an OpenMP.
PEERS = {
    "numba": "assert numba.njit(lambda a: a.sum())(np.ones(9)) == 9",
    "torch": "assert torch.ones(1 << 20).sum() == 1 << 20",
    "jax": "assert jax.jit(lambda a: a.sum())(np.ones(9)) == 9",
}


@pytest.mark.parametrize("reduc_first", [True, False])
@pytest.mark.parametrize("peer", PEERS)
def test_compiles_beside_another_compiler(fresh_python, peer, reduc_first):
    if not find_spec(peer):
        pytest.skip(f"{peer} is not installed")
    ours, theirs = [PRELUDE, "use()"], [f"import {peer}, numpy as np", PEERS[peer]]
    start = ours + theirs if reduc_first else theirs + ours
    fresh_python(*start, "use('f8')", PEERS[peer], JAX_PLATFORMS="cpu")


@pytest.mark.parametrize("entry", ENTRIES)
def test_exits_cleanly_while_daemon_threads_are_in_calls(fresh_python, entry):
    script = f"""
        import time

        function, running = {ENTRIES[entry]}, threading.Semaphore(0)

        def call_forever():
            a = np.ones(1 << 18)
            while True:
                function(a)
                running.release()

        class SlowToFree:
            # Gives the calls time to return into an interpreter that is shutting down.
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        for _ in range(3):
            threading.Thread(target=call_forever, daemon=True).start()
        for _ in range(10):
            running.acquire()
        time.lingering = SlowToFree()
    """
    fresh_python(PRELUDE, script, REDUC_NUM_THREADS="2")


def test_exits_cleanly_while_a_daemon_thread_traces(fresh_python):
    script = """
        import time

        def never_returns(p, q):
            inside.set()
            while True:
                time.sleep(0.001)

        class SlowToFree:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        inside, arguments = threading.Event(), (None, never_returns, np.ones(9))
        threading.Thread(target=reduc.mapreduce, args=arguments, daemon=True).start()
        assert inside.wait(200)
        time.lingering = SlowToFree()
    """
    fresh_python(PRELUDE, script)


def test_exits_cleanly_while_a_daemon_thread_compiles(fresh_python):
    script = """
        import functools, itertools

        def compile_forever():
            for depth in itertools.count():
                f = lambda x: functools.reduce(np.subtract, [x] * (depth + 2))
                reduc.mapreduce(f, np.add, np.ones(9))
                running.set()

        running = threading.Event()
        threading.Thread(target=compile_forever, daemon=True).start()
        assert running.wait(200)
    """
    fresh_python(PRELUDE, script)
