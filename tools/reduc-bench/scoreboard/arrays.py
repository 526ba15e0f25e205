"""What the data of every case is made of."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Row-major buffers by operand name.
Buffers: TypeAlias = dict[str, Array]

LINE_BYTES = 64

DTYPES: dict[str, np.dtype[Any]] = {"bool": np.dtype(bool)} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind in "iuf"
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
}


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, as PyTorch's and JAX's own arrays do."""
    memory = np.empty(values.nbytes + LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % LINE_BYTES
    copy = memory[start : start + values.nbytes].view(values.dtype)
    copy = copy.reshape(values.shape)
    copy[...] = values
    return copy
