"""datetime64 and timedelta64 work for min, max and the selectors, with NaT as NaN."""

import numpy as np
import pytest
import reduc
from numpy.testing import assert_array_equal
from reduc import agg

NAT = np.iinfo(np.int64).min
TICKS = np.array(
    [[5, -3, 9, 9], [NAT, 2**62, -(2**62), NAT], [NAT] * 4, [7, NAT, 0, 1]]
)
SECONDS = TICKS.view("M8[s]")


def assert_same(actual, wanted):
    assert type(actual) is type(wanted)
    assert_array_equal(actual, wanted, strict=True)


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("name", ["min", "max", "nanmin", "nanmax", "argmin", "argmax"])
@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[Y]", ">M8[s]", "m8[15m]", "m8"])
def test_agrees_with_numpy(name, dtype):
    native = np.dtype(dtype).newbyteorder("=")
    for times in (TICKS.view(native), np.tile(TICKS, 25).view(native)[::-1]):
        for axis in (None, 0, 1):
            actual = getattr(reduc, name)(times.astype(dtype), axis)
            assert_same(actual, getattr(np, name)(times, axis))


def test_positions_skip_nat():
    assert reduc.nanargmin(SECONDS, axis=1, fill=-1).tolist() == [1, 2, -1, 2]
    assert reduc.nanargmax(SECONDS, axis=1, fill=-1).tolist() == [2, 1, -1, 0]
    with pytest.raises(ValueError, match="NaN"):
        reduc.nanargmax(SECONDS, axis=1)


@pytest.mark.parametrize(
    ("reducer", "ticks"),
    [
        (agg.first, [5, 2**62, NAT, 7]),
        (agg.last, [9, -(2**62), NAT, 1]),
        (agg.min, [-3, -(2**62), NAT, 0]),
        (
            lambda x: agg.max_n(x, n=3),
            [[9, 9, 5], [2**62, -(2**62), NAT], [NAT] * 3, [7, 1, 0]],
        ),
        (
            lambda x: agg.where(agg.min(np.array([3, 2, 1, 4])), x),
            [9, -(2**62), NAT, 0],
        ),
    ],
)
def test_selectors_skip_nat_and_pad_with_it(reducer, ticks):
    wanted = np.array(ticks).view(SECONDS.dtype)
    assert_same(reduc.reduce(reducer(SECONDS), axis=1), wanted)


def test_count_skips_nat():
    assert reduc.reduce(agg.count(SECONDS), axis=1).tolist() == [4, 2, 0, 3]


def test_initial_and_fill_take_the_unit_of_the_array():
    minute = np.datetime64(1, "m")
    assert_same(reduc.max(SECONDS[0], initial=minute), np.datetime64(60, "s"))
    assert_same(reduc.max(SECONDS[0, :0], initial=minute), np.datetime64(60, "s"))
    assert_same(reduc.nanmax(SECONDS[2], fill=minute), np.datetime64(60, "s"))


def test_nanmax_skips_an_initial_nat():
    assert_same(reduc.nanmax(SECONDS[0], initial=np.datetime64("NaT")), SECONDS[0, 2])


def test_out_where_and_scalars():
    out = np.empty(4, SECONDS.dtype)
    assert reduc.min(SECONDS, axis=1, where=~np.isnat(SECONDS), out=out) is out
    assert_same(out, np.fmin.reduce(SECONDS, axis=1))
    assert_same(reduc.max(SECONDS[0, 0]), SECONDS[0, 0])
    assert_same(reduc.max(list(SECONDS[0])), SECONDS[0, 2])


def test_an_empty_extent_is_an_error():
    with pytest.raises(ValueError, match="empty|no elements|zero"):
        reduc.max(SECONDS[:0])


@pytest.mark.parametrize(
    "call",
    [
        reduc.sum,
        reduc.nanmean,
        reduc.var,
        reduc.any,
        reduc.logsumexp,
        lambda x: reduc.max(x, initial=3),
        lambda x: reduc.max(x, initial=np.timedelta64(3, "s")),
        lambda x: reduc.max(x, initial=np.datetime64(3, "ns")),
        lambda x: reduc.max(x, out=np.empty((), np.int64)),
        lambda x: reduc.max(x, out=np.empty((), "M8[D]")),
        lambda x: reduc.max(TICKS, out=np.empty((), x.dtype)),
    ],
)
def test_arithmetic_and_mixed_units_are_refused(call):
    with pytest.raises(TypeError, match="time"):
        call(SECONDS)


@pytest.mark.parametrize("other", ["NaT", "1999"])
def test_ifelse_gives_a_lone_time_the_unit_of_the_array(other):
    times, chosen = np.array(["2020", "2021"], "M8[ns]"), np.array([True, False])
    result = reduc.ifelse(chosen, times, np.datetime64(other))
    assert result.dtype == times.dtype
    assert result.tolist() == np.where(chosen, times, np.datetime64(other)).tolist()
