"""Stopping early, counting in few bits and reading in halves change no answer."""

import numpy as np
import pytest
import reduc

#: Around the ends of the first blocks, and the last element.
PLACES = [0, 1, 16_255, 16_256, 16_320, 16_383, 16_384, 32_768, 49_999]
VIEWS = {
    "flat": lambda a: a,
    "reversed": lambda a: a[::-1],
    "rows": lambda a: a.reshape(50, 1000)[:, :900],
    "transposed": lambda a: a.reshape(50, 1000).T,
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u8"])
@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin", "any", "all"])
def test_the_first_extreme_decides(name, dtype, view):
    low, high = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    usual, rare = {
        "max": (high - 1, high),
        "min": (low + 1, low),
        "any": (0, 1),
        "all": (1, 0),
    }[name.removeprefix("arg")]
    for place in PLACES:
        a = np.full(50_000, usual, dtype)
        a[place::7001] = rare
        assert getattr(reduc, name)(view(a)) == getattr(np, name)(view(a))


@pytest.mark.parametrize("dtype", ["i1", "u1"])
def test_the_extreme_of_the_other_sign_decides_nothing(dtype):
    a = np.repeat(np.array([0, 255, 127, 128, 1], "u1"), 20_000).view(dtype)
    for b in a, a[20_000:], a[40_000:], a[::-1]:
        for name in "max", "min", "argmax", "argmin":
            assert getattr(reduc, name)(b) == getattr(np, name)(b)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("rows", [8, 16, 63, 127, 128, 255, 256, 40_000])
def test_narrow_sums_do_not_wrap(dtype, rows):
    for value in [1] if dtype == "?" else [np.iinfo(dtype).min, np.iinfo(dtype).max]:
        a = np.full((rows, 70), value, dtype)
        for b, axis in (a, 0), (a.T.copy(), 1):
            assert (reduc.sum(b, axis) == rows * value).all()
            assert (reduc.count_nonzero(b, axis) == rows * bool(value)).all()


def test_a_deep_op_is_looked_through_once():
    def mix(p, q):
        h = p + q
        for _ in range(60):
            h = (h ^ (h >> 7)) * 2654435761
        return h

    a = np.array([[3, 5]], "u8").repeat(2, 0)
    mixed = reduc.mapreduce(None, mix, a, axis=1, order="commutative")
    np.testing.assert_equal(mixed, mix(a[:, 0], a[:, 1]))


@pytest.mark.parametrize(
    "shape", [(1_000_001,), (3, 400_001), (150, 4097), (300_001, 3)]
)
def test_a_run_that_is_read_in_halves_counts_each_element_once(shape):
    a = np.random.default_rng(0).integers(1, 1000, shape, "i4")
    for axis in range(a.ndim):
        np.testing.assert_equal(reduc.sum(a, axis, initial=7), a.sum(axis) + 7)
