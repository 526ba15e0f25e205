"""Checks files that are large enough for vectors and tasks against numpy.ma."""

import subprocess

import numpy as np

random = np.random.default_rng(0)
values = random.integers(-1000, 1000, (701, 403), "i4")
missing = random.random(values.shape) < 0.3
missing[5] = missing[:, 7] = True
masked = np.ma.array(values, mask=missing)

bits = np.packbits(~missing, bitorder="little")
np.save("C.npy", values)
np.save("F.npy", np.asfortranarray(values))
np.save("mask.npy", missing * random.integers(1, 256, values.shape, "u1"))
np.save("validity.npy", np.pad(bits, (0, -len(bits) % 64), constant_values=255))

outs = ["count.npy", "min.npy", "min-mask.npy", "last.npy"]
for order in "CF":
    for flags in ("mask", "validity"):
        for axis in (0, 1):
            command = ["reduc-run", "--reduce=count,min,where(last)", f"--dims={axis}"]
            command += [f"{order}.npy", f"--{flags}={flags}.npy"]
            subprocess.run(command + [f"-o={out}" for out in outs], check=True)

            count, least, least_mask, last = map(np.load, outs)
            positions = np.where(missing, -1, np.indices(values.shape)[axis])
            assert np.array_equal(count, masked.count(axis)), command
            assert np.array_equal(last, positions.max(axis)), command
            least = np.ma.array(least, mask=least_mask)
            assert least.tolist() == masked.min(axis).tolist(), command
