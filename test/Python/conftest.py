"""Hypothesis draws the same cases each run, unless REDUC_TEST_CASES sets how many."""

import os
import subprocess
import sys
import textwrap
from importlib.util import find_spec

import pytest

# The GPU tests do without it.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    _cases = os.environ.get("REDUC_TEST_CASES")
    settings.register_profile(
        "reduc",
        max_examples=int(_cases or 100),
        derandomize=not _cases,
        database=None,
        # A call's time depends on whether its kernel has been compiled.
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("reduc")

# The tests count compilations, and are of the compiler.
os.environ["REDUC_CACHE_DIR"] = ""
# JAX would otherwise take most of a GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_collection_modifyitems(items):
    """The simulator comes last, so that no real library can find it and be misled."""
    items.sort(key=lambda item: "gpu" in item.fixturenames)


@pytest.fixture
def gpu():
    """Loads the driver, and then checks that no queued work has failed."""
    import cuda_driver

    cuda_driver.load()
    yield
    cuda_driver.call(0, "cuCtxSynchronize")


@pytest.fixture
def fresh_python():
    """Runs pieces of source in a new interpreter, and returns what they print."""

    def run(*pieces, **variables):
        environment = os.environ | {"REDUC_NUM_THREADS": ""} | variables
        source = "\n".join(map(textwrap.dedent, pieces))
        process = subprocess.run(
            [sys.executable, "-c", source],
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,  # Only a deadlock takes this long.
        )
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    return run
