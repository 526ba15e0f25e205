"""Writes files that reduc-run must refuse."""

import os
import pickle
from pathlib import Path

import numpy as np
from numpy.lib import format as npy


def write_header(name, header):
    length = len(header).to_bytes(2, "little")
    Path(name).write_bytes(npy.magic(1, 0) + length + header.encode())


def write_shape(name, shape):
    write_header(name, f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


array = np.ones((2, 3))
np.save("good.npy", array)
good = Path("good.npy").read_bytes()

os.mkdir("directory.npy")
Path("empty.npy").write_bytes(b"")
Path("text.npy").write_text("1, 2, 3\n")
Path("pickle.npy").write_bytes(pickle.dumps(array))
Path("old-pickle.npy").write_bytes(pickle.dumps(array, protocol=0))
np.savez("archive.npz", array)
Path("version.npy").write_bytes(npy.magic(4, 0) + good[8:])

Path("cut-magic.npy").write_bytes(good[:3])
Path("cut-length.npy").write_bytes(good[:9])
Path("cut-header.npy").write_bytes(good[:40])
Path("cut-data.npy").write_bytes(good[:-1])

np.save("object.npy", array.astype(object))
np.save("structured.npy", np.zeros(2, [("x", "f4"), ("y", "i4")]))
np.save("complex.npy", array.astype("<c8"))
np.save("string.npy", np.array(["one"], "<U3"))
write_header("long.npy", "{'descr': '<f16', 'fortran_order': False, 'shape': ()}")

write_shape("huge-size.npy", (2**31, 2**31))
write_shape("huge-extent.npy", (2**64,))
write_shape("negative.npy", (-1,))
write_shape("rank.npy", (1,) * 33)
write_header("no-key.npy", "{'descr': '<f8', 'shape': ()}")
write_header("odd-key.npy", "{'new\nline': 1}")
write_header("unclosed.npy", "{'descr")
