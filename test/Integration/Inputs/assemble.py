"""Runs ptxas on the PTX of many programs: assemble.py FOLDER-OF-PROGRAMS"""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import call

# What reduc compiles for, and what ptxas assembles that for. Since CUDA 13 it
# has no sm_70 of its own.
ARCHITECTURES = [("sm_70", "sm_75"), ("sm_75", "sm_75"), ("sm_90", "sm_90")]
ARCHITECTURES += [("sm_120", "sm_120")]


def zeros(type):
    return f"dense<{'0.0' if 'f' in type else '0'}> : tensor<{type}>"


def reduce(names, type, *options):
    return [f"--reduce={names}", zeros(type), *options]


def program(name, *arguments):
    literals = [each if " : " in each else zeros(each) for each in arguments]
    return [f"{sys.argv[1]}/{name}.mlir", *literals]


ROWS, COLUMNS = "--dims=1", "--dims=0"
COMMON = [
    reduce("sum", "100003xf32"),
    reduce("sum", "1000x1024xf64", COLUMNS),
    reduce("sum", "100000x3xui8", COLUMNS),
    reduce("max", "1000x1024xf16", ROWS),
    reduce("min,max", "1000x1001xbf16", COLUMNS),
    reduce("argmax", "100000x4xf32", ROWS),
    reduce("argmin", "10x100000xi64", ROWS),
    reduce("nanmean", "1000x1024xf32", COLUMNS),
    reduce("var", "1000x1024xf32", ROWS),
    reduce("any,count_nonzero", "20x30x40x50xi8", "--dims=1,3"),
    reduce("logsumexp", "1000x1024xf32", ROWS),
    reduce("max_n,where(max_n)", "1000x1024xf32", ROWS, "--n=3"),
    reduce("min_n", "1000000xf64", "--n=1024"),
    reduce("sum", "1000x1024xi32", ROWS, "--validity=" + zeros("128000xui8")),
    ["--ifelse", zeros("1000x1xi1"), zeros("1000x1024xf32"), "nan"],
    program("histogram", "100x1000xf32", "256 : i64"),
    program("keyed-sum", "100000xi16", "100000xf32", "1000 : i32"),
    program("keyed-leaders", "100000xi32", "100000xi16", "1000 : i64"),
]
OTHERS = [
    reduce("nanstd,prod,last", "1000x1000xf64", COLUMNS),
    reduce("where(last_n)", "1000x1000xi16", COLUMNS, "--n=12"),
    program("polynomial-hash", "1000x1001xi32", "7 : i32"),
    program("subtract-from-tensor", "1000x1000xf32", "1000xf32"),
    program("keyed-hash", "100000xi64", "100000xi32", "1000 : i64"),
    program("climatology", "120xi8", "10x120x100xf64"),
]


def check(arguments, ours, theirs):
    """Gives what is wrong, if anything."""
    os.environ["REDUC_GPU"] = ours
    ptx = call(["reduc-run", *arguments, "--emit=ptx"], None)
    if found := re.search(r"^\s*(call|\.extern|\.func).*", ptx, re.MULTILINE):
        return found[0]
    Path("kernels.ptx").write_text(ptx)
    command = ["ptxas", "--verbose", f"--gpu-name={theirs}", "kernels.ptx"]
    done = subprocess.run(command, capture_output=True, text=True)
    spills = re.search(r"[1-9]\d* bytes (stack|spill)", done.stderr)
    if done.returncode or "warning" in done.stderr or (spills and arguments in COMMON):
        return done.stderr


if __name__ == "__main__":
    # Each program is for one architecture, unless REDUC_TEST_CASES asks for more.
    programs = COMMON + OTHERS
    count = int(os.environ.get("REDUC_TEST_CASES", len(programs)))
    faults = []
    for index, arguments in zip(range(count), itertools.cycle(programs)):
        ours, theirs = ARCHITECTURES[(index + index // len(programs)) % 4]
        if fault := check(arguments, ours, theirs):
            faults.append(f"{arguments} for {ours}:\n{fault}")
    sys.exit("\n".join(faults) or None)
