"""Reduces a file of 1 GiB in a process that may allocate only half of that."""

import os
import resource
import subprocess

import numpy as np

shape = (1 << 14, 1 << 13)
# All but the pages written here are holes, which take no room on disk.
array = np.lib.format.open_memmap("large.npy", "w+", ">f8", shape, fortran_order=True)
array[3, 5], array[-1, -1] = 40, 2
del array

# Read-only mappings of files do not count against this limit.
resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))
try:
    subprocess.run(
        ["reduc-run", "--reduce=sum", "--threads=2", "large.npy"], check=True
    )
finally:
    os.remove("large.npy")
