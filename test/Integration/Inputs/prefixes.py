"""Checks every stage of a program against NumPy: prefixes.py PROGRAM SHAPE...

A SHAPE is like 100x3, with an F after it for column-major order, and then /12 for
a number of bins. The function below that has the name of PROGRAM's gives its
arguments and expected results.

IR is lowered for the row-major arrays of any size, unless the shape follows
`like:`. Then the arrays' layouts are first stamped on it as #reduc.layout, so
that it gets their plan: strips, tiles, short loops and so on.

A shape that follows `gpu:` runs on a GPU. IR that is lowered for any size is the
only way to its kernels with 64-bit indices, short of 2^31 elements.
"""

import functools
import re
import sys
from pathlib import Path

import numpy as np
from harness import call, lower, run, save

OPTIMISING = ["fuse", "order-loops", "split", "vectorize", "peel-init", "unswitch"]
CONVERTING = ["lower-to-loops", "expand-arithmetic", "convert-to-llvm"]
OUT_OF_TURN = [[name] for name in OPTIMISING[1:]] + [
    ["fuse", "fuse", "vectorize", "unswitch"],
    ["unswitch", "fuse", "split", "vectorize", "peel-init", "unswitch"],
]

random = np.random.default_rng(0)


def integers(shape, dtype, low=-1000, high=1000):
    return random.integers(low, high, shape).astype(dtype)


def energy(shape):
    a = random.normal(size=shape).astype("f4")
    return [a], [(a * a).sum(0, "f8").astype("f4")]


def peak(shape):
    # Few distinct values, so that the earliest of several must win.
    a = integers(shape, "f4")
    return [a], [a.max(1), a.argmax(1)]


def finite_mean(shape):
    a = random.random(shape)
    a[random.random(shape) < 0.3] = np.nan
    with np.errstate(invalid="ignore"):
        sums = np.nansum(a, 0, np.longdouble).astype("f8")
        return [a], [sums / np.isfinite(a).sum(0)]


def log_sum_exp(shape):
    a = 1000 + random.normal(size=shape)
    return [a], [1000 + np.log(np.exp(a - 1000).sum(1))]


def hash_of(seed, a):
    powers = np.cumprod([1] + [31] * a.size, dtype="i4")[::-1]
    return (np.append(seed, a) * powers).sum(dtype="i4")


def polynomial_hash(shape):
    a, seed = integers(shape, "i4"), np.int32(7)
    return [a, seed], [hash_of(seed, a)]


def last_positive(shape):
    a, start = integers(shape, "i4", high=100), integers(shape[1:], "i4")
    rows = np.vstack([start, a])
    picked = np.where(rows > 0, np.arange(len(rows))[:, None], 0).max(0)
    return [a, start], [np.take_along_axis(rows, picked[None], 0)[0]]


def subtract_from_scalar(shape):
    a, start = integers(shape, "i4"), np.int32(100)
    return [a, start], [start - a.sum(1, "i4")]


def subtract_from_tensor(shape):
    # A fold rounds as a loop does, so this one is not even off by an ulp.
    a = random.normal(size=shape).astype("f4")
    start = random.normal(size=shape[1:]).astype("f4")
    return [a, start], [functools.reduce(np.subtract, a, start).view("i4")]


def count_above(shape):
    a, limit = integers(shape, "i4"), np.int32(200)
    return [a, limit], [(a > 2 * limit).sum()]


def extremes(shape):
    a = integers(shape, "i2", -30000, 30000)
    return [a], [a.min(0), a.max(0)]


def deviation(shape):
    a = integers(shape, "f4")
    below = a.max(1, keepdims=True) - a
    return [a], [below.sum(0, "f8").astype("f4")]


def top_three(shape):
    a = integers(shape, "i4", -(10**6), 10**6)
    padding = np.full((len(a), 2), np.iinfo("i4").min, "i4")
    ordered = np.sort(np.hstack([a, padding]))
    return [a], [ordered[:, -rank] for rank in (1, 2, 3)]


def masked_bytes(shape):
    a, mask = integers(shape, "u1", 0, 256), random.random(shape) < 0.5
    total = a.sum(0, "u8", where=mask)
    return [a, mask], [total, a.max(0, initial=0, where=mask), mask.any(0)]


def spread(shape):
    a = integers(shape, "i4")
    centre = a.mean(0).astype("i4")
    return [a, np.int32(len(a))], [np.abs(a - centre).sum(0, "i4"), np.ptp(a, 0)]


def choices(shape):
    a, row = integers(shape, "f4"), integers(shape[1:], "f8", -1, 2)
    row[row < 0] = np.nan
    column = random.random((len(a), 1)) < 0.5
    chosen = np.where(column, np.where(row, a, np.float32(-0.0)), -a)
    return [column, row, a], [chosen.view("i4"), chosen.max(1)]


def leaders(shape):
    a = integers(shape, "i2", -50, 50)
    keys = np.pad(np.where(a % 3 != 0, -a, 99), [(0, 0), (0, 3)], constant_values=99)
    order = np.argsort(keys, kind="stable")[:, :3]
    picked = np.take_along_axis(keys, order, 1)
    doubled = np.where(picked == 99, 0, -2 * picked).astype("i2")
    return [a], [doubled, np.where(picked == 99, -1, order)]


def joined_starts(shape):
    a, start = integers(shape, "i4"), integers(shape[1:], "i4")
    seed, positive = np.int32(7), a > 0
    largest = np.where(positive.any(0), a.max(0), np.int32(-1))
    total = a.sum(0, "i4")
    return [a, start, seed], [
        seed + a.sum(0, "i4", where=positive),
        largest,
        total,
        np.abs(start) + total,
        np.minimum(start, a.min(0)),
    ]


def draw_keys(shape, dtype, bins):
    """Some are negative, and in the first half most are one hot bin."""
    keys = integers(shape, dtype, -1, bins)
    early = keys[: len(keys) // 2]
    early[random.random(early.shape) < 0.8] = bins - 1
    return keys


def rows_of_each_bin(keys, bins):
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.searchsorted(keys[order], range(bins)))[1:]


def histogram(shape, bins):
    a = random.uniform(-2, bins + 2, shape).astype("f4")
    inside = a[(a >= 0) & (a < bins)].astype(int)
    return [a, np.int64(bins)], [np.bincount(inside, minlength=bins)]


def keyed_sum(shape, bins):
    keys, a = draw_keys(shape, "i2", bins), random.random(shape, "f4")
    groups = [a[rows] for rows in rows_of_each_bin(keys, bins)]
    sums = [group.sum(dtype="f8") if group.size else np.nan for group in groups]
    peaks = [group.max(initial=0.5) for group in groups]
    return [keys, a, np.int32(bins)], [np.float32(sums), np.float32(peaks)]


def keyed_leaders(shape, bins):
    keys, a = draw_keys(shape, "i4", bins), integers(shape, "i2")
    positions = np.full((bins, 3), -1)
    for places, rows in zip(positions, rows_of_each_bin(keys, bins)):
        places[: len(rows)] = rows[np.argsort(-a[rows], kind="stable")[:3]]
    return [keys, a, np.int64(bins)], [np.pad(a, (0, 1))[positions], positions]


def keyed_hash(shape, bins):
    keys, a = draw_keys(shape, "i8", bins), integers(shape, "i4")
    hashes = [hash_of(np.int32(7), a[rows]) for rows in rows_of_each_bin(keys, bins)]
    return [keys, a, np.int64(bins)], [np.array(hashes)]


def climatology(shape):
    months, a = integers(shape[1], "i1", -1, 12), integers(shape, "f8")
    a[random.random(shape) < 0.3] = np.nan
    groups = [a[:, rows] for rows in rows_of_each_bin(months, 12)]
    with np.errstate(invalid="ignore"):
        means = [np.nansum(x, 1) / np.isfinite(x).sum(1) for x in groups]
    return [months, a], [np.stack(means, 1)]


def crosstab(shape, bins):
    rows, columns = draw_keys(shape, "i4", bins), draw_keys(shape, "i1", 3)
    a, start = integers(shape, "i8"), integers((bins, 3), "i8")
    totals, kept = start.copy(), (rows >= 0) & (columns >= 0)
    np.add.at(totals, (rows[kept], columns[kept]), a[kept])
    return [rows, columns, a, start, np.int64(bins)], [totals]


@functools.cache
def stages(program):
    """The text after each prefix of the passes, and after some out of turn."""
    texts, text = {"no pass": program}, program
    for name in OPTIMISING + CONVERTING:
        text = texts[f"the passes up to {name}"] = lower(text, name)
    for names in OUT_OF_TURN:
        texts[" then ".join(names) + " alone"] = lower(program, *names)
    # A pass with nothing to do leaves a text that need not be run again.
    first_to_give = {}
    for stage, text in texts.items():
        first_to_give.setdefault(text, stage)
    return {stage: text for text, stage in first_to_give.items()}


def compare(result, wanted, where):
    assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape), where
    if result.dtype.kind == "f":
        tolerance = 64 * np.finfo(result.dtype).eps
        np.testing.assert_allclose(result, wanted, tolerance, err_msg=where)
    else:
        np.testing.assert_array_equal(result, wanted, where)


def check(program, case, label, *options):
    array, *bins = label.split("/")
    kind, extents, order = re.fullmatch(r"(like:|gpu:)?([\dx]+)(F?)", array).groups()
    arguments, expected = case(tuple(map(int, extents.split("x"))), *map(int, bins))
    paths = save([np.asarray(argument, order=order or "C") for argument in arguments])
    if kind == "like:":
        program = call(["reduc-run", "-", *paths, "--emit=mlir"], program)
        assert "#reduc.layout" in program

    if kind == "gpu:":
        texts = {"no pass": program, "all": lower(program, "nvptx-pipeline")}
        options = ["--target=cuda"]
    else:
        texts = stages(program)
    for stage, text in texts.items():
        where = f"{label}, after {stage}"
        print(where, *options, flush=True)
        results = run(text, paths, len(expected), "--threads=2", *options)
        for result, wanted in zip(results, expected):
            compare(result, wanted, where)


def main(path, *labels):
    program = Path(path).read_text()
    case = globals()[re.search(r"func\.func @(\w+)", program)[1]]
    # With --reference, reduc-run adds only the plain lowering to a stage.
    for label in labels:
        check(program, case, label, "--reference")
    # Without, it runs every pass over what the earlier ones have left.
    check(program, case, labels[-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
