"""The CPU's conformance and random tests, with their arrays on a GPU.

REDUC_TEST_CASES and REDUC_TEST_SEED steer the random ones.
"""

import numpy as np
import pytest
import random_arrays
import reduc
from cuda_driver import IS_REAL
from gpu_libraries import InterfaceArray
from oracle import assert_matches
from points_cases import CASES, check_case
from random_arrays import ELEMENTS, choose
from random_bins import Case, seeds
from random_programs import Program
from reduc import _core, _inputs, _tree

pytestmark = pytest.mark.usefixtures("gpu")

SIZES = ["tiny", "small", "small", "medium", "medium", "large"]


@pytest.fixture(autouse=True)
def masks_in_place_of_arrow(monkeypatch):
    def to_masked(values, missing, offset):
        return np.ma.MaskedArray(values, missing)

    monkeypatch.setattr(random_arrays, "to_arrow", to_masked)


def to_device(x):
    """It keeps its strides, alignment and byte order. A number stays as it is."""
    if not isinstance(x, np.ndarray):
        return x
    if not np.ma.isMaskedArray(x):
        return InterfaceArray.of(x)
    # No library has a mask like numpy.ma's on a GPU, but reduc's own results do.
    parts = [InterfaceArray.of(part) for part in (x.data, np.ma.getmaskarray(x))]
    for part in parts:
        part.stream.synchronize()
    values, missing = (_inputs.to_array(part)[0] for part in parts)
    return reduc.DeviceArray(values.with_mask(missing), _core.Queue(0))


def run_on_device(function, arguments):
    on_device = {name: to_device(x) for name, x in arguments.items()}
    return _tree.map_leaves(reduc.DeviceArray.to_numpy, function(**on_device))


@pytest.mark.parametrize("name", CASES)
def test_datashader_s_answers(name):
    for spacing in 1, 9001 if IS_REAL else 37:
        check_case(name, spacing, to_device, reduc.DeviceArray.to_numpy)


@pytest.mark.parametrize("is_traced", [False, True], ids=["call", "jit"])
@pytest.mark.parametrize("seed", seeds(16))
def test_random_program(seed, is_traced):
    rng = np.random.default_rng([seed, 3, is_traced])
    program = Program(rng, ELEMENTS[choose(rng, SIZES)], is_traced)
    print(program, flush=True)
    function = reduc.jit(program.run) if is_traced else program.run
    actual = run_on_device(function, program.arguments)
    for name, expected in program.expect(actual).items():
        print("checking", name)
        assert_matches(actual[name], expected)


@pytest.mark.parametrize("seed", seeds(20))
def test_random_bins(seed):
    traversal = ["groupby", "points", "groupby", "points", "reduce"][seed % 5]
    case = Case(np.random.default_rng([seed, 4]), traversal)
    print(case, flush=True)
    function = reduc.jit(case.run) if case.is_traced else case.run
    try:
        expected = case.expect()
    except ValueError:  # Unlike a bin, a dim of no elements may have no result.
        with pytest.raises(ValueError):
            run_on_device(function, case.columns)
        return
    actual = run_on_device(function, case.columns)
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        print("checking", index)
        assert_matches(*pair)
