"""Results in the kind of array that the caller has."""

from enum import IntEnum
from typing import Any

import numpy as np

from ._core import Array, to_dlpack


class Kind(IntEnum):
    """Of a call's operands on the host, the one with the highest kind decides."""

    NUMPY = 0
    MASKED = 1
    JAX = 2
    TORCH = 3


def to_result(array: Array, kind: Kind) -> Any:
    mask = array.mask
    if kind > Kind.MASKED and array.is_time:
        kind = Kind.NUMPY
    if kind is Kind.NUMPY and mask is None:
        return array.to_numpy()
    if kind <= Kind.MASKED:
        return to_masked(array)
    if mask is not None:
        refuse_missing(mask)
    if kind is Kind.TORCH:
        import torch

        return torch.from_dlpack(to_dlpack(array))
    import jax

    values = array.to_numpy()
    # Unless JAX has 64-bit types switched on, it would cut them silently.
    fits = jax.dtypes.canonicalize_dtype(values.dtype) == values.dtype
    return jax.numpy.asarray(values) if fits else values


def refuse_missing(mask: Array) -> None:
    if mask.to_numpy().any():
        raise ValueError("a result is missing, which a tensor cannot show; give a fill")


def to_masked(array: Array) -> Any:
    values, mask = array.to_numpy(), array.mask
    missing = np.ma.nomask if mask is None else mask.to_numpy()
    if values.ndim == 0:
        return np.ma.masked if missing else values
    return np.ma.MaskedArray(values, missing)
