"""Runs a call on several numbers of threads."""

import numpy as np
import reduc


def assert_same_bits_on_any_threads(call):
    """`call` gives a sequence of results."""

    def bits_on(count):
        reduc.set_num_threads(count)
        return [np.ma.filled(result, 0).tobytes() for result in call()]

    before = reduc.get_num_threads()
    try:
        assert bits_on(1) == bits_on(2) == bits_on(5)
    finally:
        reduc.set_num_threads(before)
