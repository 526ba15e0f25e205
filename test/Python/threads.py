"""Runs a call on several numbers of threads."""

from contextlib import contextmanager

import numpy as np
import reduc


@contextmanager
def using_threads(count):
    before = reduc.get_num_threads()
    reduc.set_num_threads(count)
    try:
        yield
    finally:
        reduc.set_num_threads(before)


def results_on_threads(call, counts=(1, 2, 7)):
    """What `call` gives on each of those numbers of threads."""
    for count in counts:
        print("threads:", count)
        with using_threads(count):
            results = call()
        yield results


def assert_same_bits_on_any_threads(call, counts=(1, 2, 5)):
    """`call` gives a sequence of results."""
    first, *others = (
        [np.ma.filled(result, 0).tobytes() for result in results]
        for results in results_on_threads(call, counts)
    )
    assert all(bits == first for bits in others)
