"""How lit finds and runs the tests. lit defines `config`."""

# ruff: noqa: F821

import os
import shutil
from pathlib import Path

import lit.formats

config.name = "reduc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.reduc_build, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.reduc_build, "bin"), config.llvm_tools, os.environ["PATH"]]
)
config.environment["REDUC_VERIFY"] = "1"
config.environment["REDUC_CACHE_DIR"] = ""
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions += [
    ("%python", config.python),
    ("%cmake", config.cmake),
    ("%cxx", config.cxx),
    ("%build", config.reduc_build),
    ("%root", config.reduc_source),
]

if config.host_processor == "x86_64":
    config.available_features.add("x86-64")
    if "avx512bw" in Path("/proc/cpuinfo").read_text():
        config.available_features.add("avx512")
if data := os.environ.get("REDUC_SAMPLE_DATA"):
    config.available_features.add("sample-data")
    config.substitutions.append(("%data", os.path.abspath(data)))

# %gpu runs a command with the simulated CUDA driver, or else with the real one.
if os.environ.get("REDUC_TEST_GPU") == "1":
    for name in {"REDUC_TEST_GPU", "CUDA_VISIBLE_DEVICES"} & os.environ.keys():
        config.environment[name] = os.environ[name]
    config.substitutions.append(("%gpu", "env"))
else:
    libraries = [os.path.join(config.reduc_build, "simulator")]
    libraries += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
    config.available_features.add("simulator")
    config.substitutions.append(("%gpu", f"env LD_LIBRARY_PATH={':'.join(libraries)}"))

if ptxas := shutil.which("ptxas"):
    config.available_features.add("ptxas")
    headers = Path(ptxas).resolve().parents[1] / "include"
    if (headers / "cuda.h").exists():
        config.available_features.add("cuda-headers")
        config.substitutions.append(("%cuda-headers", str(headers)))
