"""Runs in an environment that holds the wheel and what it depends on, alone."""

import re
from importlib import metadata
from pathlib import Path

import numpy as np
import reduc

installed = {distribution.name for distribution in metadata.distributions()}
assert installed - {"pip", "setuptools"} == {"numpy", "reduc"}, installed
assert reduc.__version__ == metadata.version("reduc")

norms = reduc.jit(lambda x: np.sqrt(reduc.nansum(x * x, axis=1)))
assert norms(np.array([[3, np.nan, 4], [5, 12, 0]])).tolist() == [5, 13]

loaded = set(re.findall(r"/\S+", Path("/proc/self/maps").read_text()))
assert str(Path(reduc.__file__).resolve().with_name("libreduc.so")) in loaded
assert not [path for path in loaded if re.search("LLVM|MLIR|libzstd|libfmt", path)]

files = {file.name: file for file in metadata.files("reduc")}
assert {"py.typed", "_core.pyi"} <= files.keys()
for library in ("Apache-2.0", "fmt", "llvm", "mlir", "nanobind", "zlib", "zstd"):
    assert "copyright" in files[f"{library}.txt"].read_text().lower()
print("The wheel works on its own.")
