"""Operands that are computed from one Dask frame keep their rows together."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import reduc
from numpy.testing import assert_array_equal
from reduc import agg

RANDOM = np.random.default_rng(0)
KEYS = RANDOM.integers(0, 5, 2000)
#: The mean of `v` in each group is its key, unless rows are paired wrongly.
FRAME = pd.DataFrame({"k": KEYS, "v": KEYS * 1.0, "id": RANDOM.permutation(2000)})
FRAME["unused"] = 0.5

SHUFFLES = {
    "shuffle": lambda frame: frame.shuffle("id"),
    "merge": lambda frame: frame.merge(dd.from_pandas(FRAME[["id"]], 7), on="id"),
    "sort_values": lambda frame: frame.sort_values("id"),
}
SERIES = {
    "eval": lambda frame: frame.eval("v * 1"),
    "map_partitions": lambda frame: frame.map_partitions(lambda part: part.v),
}
ARRAYS = {
    "frame": lambda frame: frame[["v"]],
    "result": lambda frame: reduc.ifelse(frame.v > 0, frame.v, 0),
}


def assert_paired(frame, values):
    means = reduc.groupby(frame.k, agg.mean(values(frame)), size=5).compute()
    assert_array_equal(means.ravel(), np.arange(5))


@pytest.mark.parametrize("values", SERIES.values(), ids=SERIES)
@pytest.mark.parametrize("shuffle", SHUFFLES.values(), ids=SHUFFLES)
def test_series_of_a_shuffled_frame(shuffle, values):
    assert_paired(shuffle(dd.from_pandas(FRAME, 6)), values)


def test_series_that_must_be_shuffled_apart_are_refused():
    frame = dd.from_pandas(FRAME, 6).shuffle("id", shuffle_method="disk")
    with pytest.raises(ValueError, match="persist"):
        assert_paired(frame, SERIES["eval"])


@pytest.mark.parametrize("values", ARRAYS.values(), ids=ARRAYS)
def test_an_array_that_is_shuffled_apart_is_refused_with_advice_that_works(values):
    frame = dd.from_pandas(FRAME, 6).shuffle("id")
    with pytest.raises(ValueError, match="persist"):
        assert_paired(frame, values)
    assert_paired(frame.persist(), values)
    with dask.config.set({"dataframe.shuffle.method": "tasks"}):
        assert_paired(frame, values)


@pytest.mark.parametrize("values", ARRAYS.values(), ids=ARRAYS)
def test_an_array_of_small_files_is_cut_as_their_series_are(tmp_path, values):
    wide = FRAME.assign(**{f"unused{n}": 0.5 for n in range(9)})
    dd.from_pandas(wide, 8).to_parquet(tmp_path)
    assert_paired(dd.read_parquet(tmp_path), values)


def test_a_missing_scalar_can_be_an_operand():
    nothing = reduc.max(da.from_array(np.ma.array([1.0, 2.0], mask=True), 1))
    chosen = reduc.ifelse(np.array([True, False]), nothing, 0.0).compute()
    assert chosen.tolist() == [None, 0.0]
