"""xarray hands reduc's functions strided views, which they read in place."""

import numpy as np
import pandas as pd
import pytest
import reduc
import xarray as xr

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def sst():
    random = np.random.default_rng(0)
    values = random.normal(290, 5, (70, 6, 8))
    values[random.random(values.shape) < 0.2] = np.nan
    values[:, 0, 0] = np.nan
    days = pd.date_range("2020-01-01", periods=70)
    return xr.DataArray(values, {"time": days}, ("time", "y", "x"), name="sst")


#: Each gives something with a `reduce` method, and the keywords for that.
WAYS = {
    "one dim": lambda a: (a, {"dim": "time"}),
    "two dims": lambda a: (a, {"dim": ["x", "time"]}),
    "all dims": lambda a: (a, {}),
    "keepdims": lambda a: (a, {"dim": "y", "keepdims": True}),
    "view": lambda a: (a.T[::-2, 1:], {"dim": "time"}),
    "big-endian": lambda a: (a.astype(">f8"), {"dim": "time"}),
    "groupby": lambda a: (a.groupby("time.month"), {"dim": "time"}),
    "resample": lambda a: (a.resample(time="10D"), {}),
    "rolling": lambda a: (a.rolling(time=5, min_periods=2, center=True), {}),
    "rolling in 2-d": lambda a: (a.rolling(y=2, x=3, min_periods=1), {}),
    "coarsen": lambda a: (a.coarsen(y=2, x=3, boundary="pad"), {}),
    "Dataset": lambda a: (xr.Dataset({"a": a, "b": a[:, 1, 1]}), {"dim": "time"}),
    "Dataset groupby": lambda a: (a.to_dataset().groupby("time.month"), {}),
}


@pytest.mark.parametrize("name", ["nanmean", "nanmax", "nanstd", "sum"])
@pytest.mark.parametrize("way", WAYS)
def test_reduce_agrees_with_numpy(sst, way, name):
    source, keywords = WAYS[way](sst)
    actual = source.reduce(getattr(reduc, name), **keywords)
    wanted = source.reduce(getattr(np, name), **keywords)
    xr.testing.assert_allclose(actual, wanted, rtol=1e-12, atol=1e-12)


def test_keywords_pass_through_reduce(sst):
    actual = sst.reduce(reduc.nanvar, "time", ddof=1)
    xr.testing.assert_allclose(actual, sst.var("time", ddof=1))
    actual = sst.reduce(reduc.nansum, "time", min_count=55)
    xr.testing.assert_allclose(actual, sst.sum("time", min_count=55))


def test_a_time_coordinate(sst):
    assert sst.time.reduce(reduc.nanmax) == sst.time[-1]


def test_plain_names_refuse_and_show_the_way(sst):
    for labelled in (sst, sst.variable, sst.to_dataset()):
        with pytest.raises(TypeError, match=r"\.reduce\(reduc\.nanmean, dim\)"):
            reduc.mean(labelled)


def test_nan_forms_unwrap(sst):
    np.testing.assert_allclose(reduc.nanmean(sst, axis=0), sst.mean("time").values)
    with pytest.raises(TypeError, match="Dataset"):
        reduc.nanmean(sst.to_dataset())


def test_rolling_windows_are_not_copied(fresh_python):
    """The windows overlap in 400 kB, and would fill 400 MB side by side."""
    script = """
        import pathlib, re, numpy as np, reduc, xarray as xr

        def peak_bytes():
            # getrusage would start from the peak of the parent.
            status = pathlib.Path("/proc/self/status").read_text()
            return 1024 * int(re.search("VmHWM:(.*)kB", status)[1])

        def measured(windows, axis):
            before = peak_bytes()
            result = reduc.nanmean(windows, axis=axis)
            print(windows.nbytes, peak_bytes() - before)
            return result

        series = xr.DataArray(np.arange(50_000.0), dims="t")
        reduc.nanmean(series)
        means = series.rolling(t=1001).reduce(measured)
        np.testing.assert_allclose(means[1000:], series[500:-500])
    """
    copied, grown = map(int, fresh_python(script).split())
    assert copied > 400e6 and grown < copied / 10


def test_dims_that_do_not_line_up_are_refused():
    x = xr.DataArray([[1, 2], [3, 4]], dims=("a", "b"))
    assert reduc.ifelse(x > 2, x, x[0]).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="do not line up"):
        reduc.ifelse(x > 2, x.T, 0)
