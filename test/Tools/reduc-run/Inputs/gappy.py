"""Writes a small array, and three ways to say which of its elements are missing."""

import numpy as np

a = np.array([[3, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8]], "i4")
missing = np.array([[0, 0, 1, 0], [1, 1, 1, 1], [0, 0, 0, 0]], bool)

np.save("a.npy", a)
np.save("nan.npy", np.where(a == 1, np.nan, a).astype("f4"))
np.save("mask.npy", missing)
np.save("bytes.npy", np.asfortranarray(missing * np.uint8(128)))
np.save("bits.npy", np.packbits(~missing, bitorder="little"))
