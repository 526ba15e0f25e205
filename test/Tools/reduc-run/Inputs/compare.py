"""Checks a result against NumPy in float64: compare.py NAME DIMS INPUT RESULT."""

import sys
import warnings

import numpy as np

name, dims, input_path, result_path = sys.argv[1:]
axis = tuple(int(dim) for dim in dims.split(","))
with warnings.catch_warnings():
    # NumPy warns of each slice that is all NaN.
    warnings.simplefilter("ignore", RuntimeWarning)
    expected = getattr(np, name)(np.load(input_path).astype(np.float64), axis=axis)

result = np.load(result_path)
assert result.shape == expected.shape
np.testing.assert_allclose(result, expected, rtol=64 * np.finfo(result.dtype).eps)
print(result.dtype, result.shape)
