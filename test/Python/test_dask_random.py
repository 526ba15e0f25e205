"""Random programs and bins in random chunks, against the oracle, on Dask's threads.

REDUC_TEST_CASES and REDUC_TEST_SEED steer them.
"""

import pytest
from dask_chunks import check_random_bins, check_random_program
from random_bins import seeds


@pytest.mark.parametrize("seed", seeds(20))
def test_call(seed):
    check_random_program(seed, is_traced=False)


@pytest.mark.parametrize("seed", seeds(4))
def test_program(seed):
    check_random_program(seed, is_traced=True)


@pytest.mark.parametrize("seed", seeds(10))
def test_bins(seed):
    check_random_bins(seed)
