"""Runs reduc-opt and reduc-run on NumPy arrays, in the current directory."""

import subprocess
import sys

import numpy as np


def types_and_target():
    """The types on the command line, and whether --cuda comes before them."""
    on_gpu = sys.argv[1] == "--cuda"
    return sys.argv[1 + on_gpu :], on_gpu


def call(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
    return done.stdout


def lower(program, *names):
    """The text of `program` after the passes reduc-`name`."""
    return call(["reduc-opt", *(f"--reduc-{name}" for name in names)], program)


def save(arguments):
    """Writes the arguments of a program, and gives their paths."""
    paths = [f"argument{index}.npy" for index in range(len(arguments))]
    for path, argument in zip(paths, arguments):
        np.save(path, argument)
    return paths


def run(program, paths, num_results, *options):
    """Pipes `program` into reduc-run, and gives its results."""
    outs = [f"result{index}.npy" for index in range(num_results)]
    flags = [flag for out in outs for flag in ("-o", out)]
    call(["reduc-run", "-", *paths, *flags, *options], program)
    return [np.load(out) for out in outs]
