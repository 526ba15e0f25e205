"""Random programs against the oracle.

REDUC_TEST_CASES is how many to run, and REDUC_TEST_SEED is the seed of the first. Each
has a seed of its own, so the one in a failure's name repeats it alone.
"""

import os

import numpy as np
import pytest
import reduc
from oracle import assert_matches
from random_arrays import ELEMENTS, choose
from random_programs import Program
from threads import assert_same_bits_on_any_threads

FIRST_SEED = int(os.environ.get("REDUC_TEST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("REDUC_TEST_CASES", "100")))
SIZES = ["tiny"] * 2 + ["small"] * 4 + ["medium"] * 3 + ["large"]


def check(program, function):
    print(program, flush=True)
    actual = function(**program.arguments)
    for name, expected in program.expect(actual).items():
        print("checking", name)
        assert_matches(actual[name], expected)
    if program.elements == ELEMENTS["large"]:
        assert_same_bits_on_any_threads(lambda: function(**program.arguments).values())


def is_valid(program):
    try:
        program.expect()
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_call(seed):
    rng = np.random.default_rng([seed, 0])
    program = Program(rng, ELEMENTS[choose(rng, SIZES)], is_traced=False)
    check(program, program.run)


@pytest.mark.parametrize("seed", SEEDS)
def test_program(seed):
    rng = np.random.default_rng([seed, 1])
    program = Program(rng, ELEMENTS[choose(rng, SIZES)], is_traced=True)
    function = reduc.jit(program.run)
    check(program, function)

    # What was compiled for those shapes and layouts must not be misused for others.
    if rng.random() < 0.3:
        program.arguments = program.draw_arguments()
        if is_valid(program):
            check(program, function)
