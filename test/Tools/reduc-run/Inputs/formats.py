"""Passes each kind of .npy file through reduc-run, and compares with NumPy."""

import io
import subprocess

import numpy as np
from numpy.lib import format as npy


def encode(array, version=None):
    file = io.BytesIO()
    npy.write_array(file, array, version)
    return file.getvalue()


def check(name, contents):
    with open(f"{name}.npy", "wb") as file:
        file.write(contents)
    # A maximum over no dims gives every element back.
    command = ["reduc-run", "--reduce=max", "--dims=", f"{name}.npy", "-o", "out.npy"]
    subprocess.run(command, check=True)
    expected, actual = np.load(f"{name}.npy"), np.load("out.npy", mmap_mode="r")
    assert actual.dtype == expected.dtype.newbyteorder("="), name
    assert actual.shape == expected.shape, name
    assert actual.offset % 64 == 0, name
    np.testing.assert_array_equal(actual, expected, err_msg=name)


def with_header(header, array):
    length = len(header).to_bytes(2, "little")
    return npy.magic(1, 0) + length + header.encode() + array.tobytes()


cube = np.arange(-7, 17).reshape(2, 3, 4)
for code in ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
    check(f"little-{code}", encode(cube.astype("<" + code)))
    check(f"big-fortran-{code}", encode(cube.astype(">" + code, order="F")))

for version in [(1, 0), (2, 0), (3, 0)]:
    check(f"version-{version[0]}", encode(cube, version))

for shape in [(), (1,), (0,), (3, 0, 2), (1,) * 32, (300, 301)]:
    array = np.arange(np.prod(shape), dtype="f4").reshape(shape)
    check(f"rank-{len(shape)}-size-{array.size}", encode(array))

check("appended", encode(cube) + encode(cube + 1))

# Older and foreign writers; these headers also leave the elements unaligned.
matrix = np.arange(6, dtype="<f8").reshape(2, 3)
python2 = "{'descr': '<f8', 'fortran_order': False, 'shape': (2L, 3L), }\n"
check("python-2", with_header(python2, matrix))
terse = '{"shape":(2,3,),"fortran_order":True,"descr":"<f8"}'
check("terse", with_header(terse, matrix))
