"""Kernels outlive their process on disk, and do not pile up in memory."""

import ast
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

PRELUDE = """
    import numpy as np, reduc
    a = np.arange(60_000.0).reshape(200, 300)
"""
ROWS = "np.testing.assert_equal(reduc.sum(a, axis=1), a.sum(1))"
COMPILED, LOADED = (1, 0), (0, 1)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "kernels"


@pytest.fixture
def run(fresh_python, folder):
    """Runs source in a new process: how many kernels it compiled, and loaded."""

    def run(source=ROWS, **variables):
        report = (
            "info = reduc.cache_info(); print((info.compilations, info.disk_loads))"
        )
        variables = {"REDUC_CACHE_DIR": str(folder)} | variables
        return ast.literal_eval(fresh_python(PRELUDE, source, report, **variables))

    return run


def entries(folder):
    return sorted(folder.glob("llvmcache-*"))


def test_a_second_process_loads_what_the_first_compiled(run, folder):
    assert run() == COMPILED
    assert run() == LOADED
    (entry,) = entries(folder)
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (
        0o700,
        0o600,
    )


def test_an_entry_serves_every_shape_of_its_layout_class(run):
    run()
    assert run("a = np.ones((250, 310))\n" + ROWS) == LOADED


def test_programs_of_every_kind_come_back(run):
    source = """
        keys = np.arange(a.size) % 7
        np.testing.assert_equal(
            reduc.groupby(keys, reduc.agg.sum(a.ravel()), size=7),
            np.bincount(keys, a.ravel()),
        )
        centred = reduc.jit(lambda x: reduc.max(x - reduc.min(x), axis=0))
        np.testing.assert_equal(centred(a + 5), a[-1])
        np.testing.assert_equal(reduc.ifelse(a > 9, a, 0), np.where(a > 9, a, 0))
    """
    compiled, loaded = run(source)
    assert compiled >= 3
    assert loaded == 0
    assert run(source) == (0, compiled)


@pytest.mark.parametrize(
    "other",
    [
        "np.testing.assert_equal(reduc.sum(a, axis=0), a.sum(0))",
        "np.testing.assert_equal(reduc.max(a, axis=1), a.max(1))",
        "a = a.astype('i4')\n" + ROWS,
        "a = a[:, ::2]\n" + ROWS,
    ],
)
def test_another_program_or_layout_has_its_own_entry(run, other):
    run()
    assert run(other) == COMPILED


def test_programs_that_differ_in_one_constant_have_their_own_entries(run):
    source = "assert reduc.jit(lambda x: reduc.max(x + {0}))(a) == a.max() + {0}"
    run(source.format(1.0))
    run(source.format(1.0 + 2**-30))


def test_another_cpu_has_its_own_entry(run):
    assert run(REDUC_CPU="x86-64") == COMPILED
    assert run(REDUC_CPU="x86-64-v2") == COMPILED
    assert run(REDUC_CPU="x86-64") == LOADED


def test_a_gpu_has_its_own_entry(run):
    source = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import cuda_driver, gpu_libraries
        cuda_driver.load()
        total = reduc.sum(gpu_libraries.DLPackArray.of(a), axis=1)
        np.testing.assert_equal(np.asarray(total), a.sum(1))
    """
    run()
    assert run(source) == COMPILED
    assert run(source) == LOADED


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:10],
        lambda whole: whole[:-1],
        lambda whole: whole + b"\0",
        lambda whole: whole[:900] + bytes([whole[900] ^ 1]) + whole[901:],
    ],
    ids=["empty", "stub", "short", "long", "flipped"],
)
def test_a_damaged_entry_is_replaced(run, folder, damage):
    run()
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert run() == COMPILED
    assert run() == LOADED


def test_an_entry_under_the_name_of_another_is_not_run(run, folder):
    run()
    (wanted,) = entries(folder)
    run("reduc.max(a, axis=1)")
    (other,) = set(entries(folder)) - {wanted}
    shutil.copy(other, wanted)
    assert run() == COMPILED


@pytest.mark.parametrize("shared", ["folder", "entry"])
def test_what_others_could_have_written_is_not_run(run, folder, shared):
    run()
    (folder if shared == "folder" else entries(folder)[0]).chmod(0o777)
    assert run() == COMPILED


def test_a_folder_that_cannot_be_made_costs_a_compilation(run, folder):
    folder.touch()
    assert run(REDUC_CACHE_DIR=str(folder / "below")) == COMPILED
    assert run() == COMPILED


def test_a_full_disk_costs_a_compilation(run, folder):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    assert run(limit + ROWS) == COMPILED
    assert entries(folder) == []


def test_the_default_is_in_the_cache_folder_of_the_user(run, tmp_path):
    unset = "import os; del os.environ['REDUC_CACHE_DIR']\n"
    run(unset + ROWS, XDG_CACHE_HOME=str(tmp_path))
    assert len(entries(tmp_path / "reduc")) == 1


def test_an_empty_name_turns_it_off(run, tmp_path):
    assert run(REDUC_CACHE_DIR="", XDG_CACHE_HOME=str(tmp_path)) == COMPILED
    assert list(tmp_path.iterdir()) == []


def test_processes_that_race_leave_one_whole_entry(run, folder):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: run(), range(4))) <= {COMPILED, LOADED}
    assert len(entries(folder)) == 1
    assert run() == LOADED


def test_the_oldest_entries_make_room(run, folder):
    folder.mkdir(0o700)
    (folder / "notes.txt").touch()
    for age in range(1, 5101):
        entry = folder / f"llvmcache-{age}"
        entry.touch()
        os.utime(entry, (entry.stat().st_atime - age,) * 2)
    run()
    assert len(entries(folder)) == 5000
    assert (folder / "llvmcache-10").exists()
    assert not (folder / "llvmcache-5100").exists()
    assert (folder / "notes.txt").exists()
    assert run() == LOADED


def test_a_kernel_runs_on_while_others_push_it_out_of_memory(run):
    source = """
        import threading
        done, wrong = threading.Event(), []

        def keep_running():
            while not done.is_set():
                if reduc.mapreduce(abs, np.add, a) != a.sum():
                    wrong.append(True)

        def chain(code):
            def function(x):
                for bit in f"{code:011b}":
                    x = x + x if bit == "1" else -x
                return x
            return function

        def use(code):
            assert reduc.mapreduce(chain(code), np.add, a[0]) == chain(code)(a[0]).sum()

        def obtained():
            info = reduc.cache_info()
            return info.compilations + info.disk_loads

        use(0)
        thread = threading.Thread(target=keep_running)
        thread.start()
        for code in range(1, 1100):
            use(code)
        done.set()
        thread.join()
        assert not wrong

        before = obtained()
        use(1099)
        assert obtained() == before
        use(0)
        assert obtained() == before + 1
    """
    assert run(source)[1] >= 1
