"""Checks each legal op on operands of a TYPE against NumPy: ops.py [--cuda] TYPE...

Every op is applied to every pair of some awkward values, in a scalar kernel, a
1-D vector one and an interleaved one, or else on a GPU. An output is the xor of
an odd number of copies of one result's bits, so it is that result only if all
lanes agree.
"""

import itertools
import operator
import re
import sys

import numpy as np
from harness import call, lower, run, save, types_and_target

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
# The bits of precision, and the exponent that is just out of range.
FLOATS = {"f16": (11, 16), "bf16": (8, 128), "f32": (24, 128), "f64": (53, 1024)}
RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge"]
INEXACT = {"exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
COPIES = 17


def width(type):
    return int(type.lstrip("bfi"))


def rounded(values, type):
    """The nearest values of a float type, ties to even, as float64."""
    precision, limit = FLOATS[type]
    values = np.asarray(values, np.longdouble)
    last_place = np.maximum(np.frexp(values)[1], 3 - limit) - precision
    nearest = np.ldexp(np.rint(np.ldexp(values, -last_place)), last_place)
    too_large = abs(nearest) >= np.ldexp(np.longdouble(1), limit)
    return np.where(too_large, np.copysign(np.inf, values), nearest).astype("f8")


def to_bits(values, type):
    if type == "bf16":
        return (to_bits(values, "f32") >> 16).astype("u2")
    size = width(type) // 8
    if type in FLOATS:
        return values.astype(f"f{size}").view(f"u{size}")
    bits = [int(value) % 2 ** width(type) for value in values]
    return np.array(bits, f"u{size}" if size else bool)


def to_floats(bits, type):
    if type == "bf16":
        bits = bits.astype("u4") << 16
    return bits.view(f"f{bits.itemsize}").astype("f8")


def pairs(values):
    """Each value against each, padded to fill rows of three."""
    both = list(itertools.product(values, repeat=2))
    both *= 1 + 32 // len(both)
    return zip(*(both + both[: -len(both) % 3]))


def quotient(x, y):
    return 0 if y == 0 else abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def remainder(x, y):
    return 0 if y == 0 else x - y * quotient(x, y)


def saturated(x, low, high):
    return 0 if np.isnan(x) else int(min(max(float(x), low), high))


def integer_ops(type):
    """Gives the operands, then each op's text, result type and expected values."""
    bits = width(type)
    half = 2 ** (bits - 1)
    values = [0, 1, 7, bits - 1, bits, -1, -7, half - 1, half]
    # Just past a tie of each float type, which rounding twice gets wrong.
    values += [half // 2 + (half >> (n + 1)) + 1 for n, _ in FLOATS.values()]
    x, y = unsigned = list(pairs(sorted({value % 2**bits for value in values})))
    signed = [[(value + half) % 2**bits - half for value in side] for side in unsigned]
    yield x, y

    binary = {
        "addi": (operator.add, signed),
        "subi": (operator.sub, signed),
        "muli": (operator.mul, signed),
        "andi": (operator.and_, signed),
        "ori": (operator.or_, signed),
        "xori": (operator.xor, signed),
        "shli": (lambda a, n: a << min(n, bits), unsigned),
    }
    for sign, (left, right) in (("s", signed), ("u", unsigned)):
        binary[f"div{sign}i"] = quotient, (left, right)
        binary[f"rem{sign}i"] = remainder, (left, right)
        binary[f"min{sign}i"] = min, (left, right)
        binary[f"max{sign}i"] = max, (left, right)
        binary[f"shr{sign}i"] = lambda a, n: a >> min(n, bits), (left, y)
        for name in RELATIONS:
            predicate = name if name in ("eq", "ne") else sign + name
            holds = list(map(getattr(operator, name), left, right))
            yield f"arith.cmpi {predicate}, %x, %y : {type}", "i1", holds
        for to in INTEGERS:
            if width(to) > bits:
                yield f"arith.ext{sign}i %x : {type} to {to}", to, left
        for to in FLOATS:
            exact = np.array(left, f"{'i' if sign == 's' else 'u'}8")
            yield f"arith.{sign}itofp %x : {type} to {to}", to, exact
    for name, (function, operands) in binary.items():
        yield f"arith.{name} %x, %y : {type}", type, list(map(function, *operands))
    for to in INTEGERS:
        if width(to) < bits:
            yield f"arith.trunci %x : {type} to {to}", to, x
    yield f"math.absi %x : {type}", type, list(map(abs, signed[0]))


def float_ops(type):
    """As integer_ops."""
    precision, limit = FLOATS[type]
    values = [0.0, -0.0, 1, -1.5, 0.1, 2.5, -129, 256, 2.0**31, -(2.0**63), 2.0**64]
    values += [np.inf, -np.inf, np.nan, 2.0 ** (3 - limit - precision)]
    values += [1 + 2.0**-n + 2.0**-40 for n in (8, 11)]
    x, y = map(np.array, pairs(rounded(values, type)))
    yield x, y

    nan = np.isnan(x) | np.isnan(y)
    smaller = np.where((x < y) | ((x == y) & np.signbit(x)) | np.isnan(y), x, y)
    larger = np.where((x > y) | ((x == y) & np.signbit(y)) | np.isnan(y), x, y)
    binary = {
        "arith.addf": x + y,
        "arith.subf": x - y,
        "arith.mulf": x * y,
        "arith.divf": x / y,
        "arith.remf": np.fmod(x, y),
        "arith.minimumf": np.where(nan, np.nan, smaller),
        "arith.maximumf": np.where(nan, np.nan, larger),
        "arith.minnumf": smaller,
        "arith.maxnumf": larger,
        "math.copysign": np.copysign(x, y),
        "math.powf": x**y,
    }
    for name, result in binary.items():
        yield f"{name} %x, %y : {type}", type, result
    yield f"arith.negf %x : {type}", type, -x
    unary = {"absf": abs, "ceil": np.ceil, "floor": np.floor, "sqrt": np.sqrt}
    for name, function in (unary | INEXACT).items():
        yield f"math.{name} %x : {type}", type, function(x)
    for name in ("isfinite", "isinf", "isnan"):
        yield f"math.{name} %x : {type}", "i1", getattr(np, name)(x)

    predicates = {"ord": ~nan, "uno": nan, "true": nan | True, "false": nan & False}
    for name in RELATIONS:
        holds = getattr(operator, name)(x, y)
        predicates |= {"o" + name: holds & ~nan, "u" + name: holds | nan}
    for predicate, holds in predicates.items():
        yield f"arith.cmpf {predicate}, %x, %y : {type}", "i1", holds

    for to in FLOATS:
        if width(to) != width(type):
            name = "extf" if width(to) > width(type) else "truncf"
            yield f"arith.{name} %x : {type} to {to}", to, x
    for to in INTEGERS:
        half = 2 ** (width(to) - 1)
        for sign, bounds in (("s", (-half, half - 1)), ("u", (0, 2 * half - 1))):
            clamped = [saturated(value, *bounds) for value in x]
            yield f"arith.fpto{sign}i %x : {type} to {to}", to, clamped


def build(type, ops, rank):
    """A reduction over dim 1, with one field and one result for each op."""
    word = f"i{width(type)}"
    fields = [f"i{width(result)}" for _, result, _ in ops]
    state = ", ".join(fields)

    def tensor(field, rank):
        return f"tensor<{'?x' * rank}{field if field == 'i1' else 'u' + field}>"

    def each(pattern, separator="\n"):
        return separator.join(
            pattern.format(n=n, op=op, result=result, field=field)
            for n, ((op, result, _), field) in enumerate(zip(ops, fields))
        )

    source = tensor(word, rank)
    results = ", ".join(tensor(field, rank - 1) for field in fields)
    return f"""
    func.func @ops(%a: {source}, %b: {source}) -> ({results}) {{
      %all:{len(ops)} = reduc.reduce %a, %b dims [1]
        map(%p: {word}, %q: {word}) {{
          %x = arith.bitcast %p : {word} to {type}
          %y = arith.bitcast %q : {word} to {type}
          %odd = {"arith.bitcast" if word == "i1" else "arith.trunci"} %q : {word} to i1
          {each("%v{n} = {op}")}
          {each("%f{n} = arith.bitcast %v{n} : {result} to {field}")}
          reduc.yield {each("%f{n}", ", ")} : {state}
        }}
        combine({each("%l{n}: {field}", ", ")}, {each("%r{n}: {field}", ", ")}) {{
          {each("%c{n} = arith.xori %l{n}, %r{n} : {field}")}
          reduc.yield {each("%c{n}", ", ")} : {state}
        }} : {source}, {source} -> {results}
      return {each("%all#{n}", ", ")} : {results}
    }}"""


def agrees(op, type, bits, expected):
    if type not in FLOATS:
        return bits == to_bits(expected, type)
    result, expected = to_floats(bits, type), rounded(expected, type)
    same = (result == expected) & (np.signbit(result) == np.signbit(expected))
    if op.split()[0].removeprefix("math.") in [*INEXACT, "powf"]:
        same |= np.isclose(result, expected, rtol=2.0 ** (2 - FLOATS[type][0]), atol=0)
    return same | (np.isnan(result) & np.isnan(expected))


def check(type, on_gpu):
    """Gives a line for each op and kind of kernel with a wrong result."""
    (x, y), *ops = float_ops(type) if type in FLOATS else integer_ops(type)
    chosen = [a if int(bits) & 1 else b for a, b, bits in zip(x, y, to_bits(y, type))]
    ops.append((f"arith.select %odd, %x, %y : {type}", type, chosen))

    kernels = [
        ("scalar", (-1, 1), None, ["--reference"]),
        ("vector", (-1, 1), r"reduc\.load .* : vector<\d+xi", []),
        ("interleaved", (-1, 1, 3), r"reduc\.load .* : vector<3x\d+xi", []),
    ]
    if on_gpu:
        kernels = [("GPU", (-1, 1), None, ["--target=cuda"])]
    for kind, shape, load, options in kernels:
        sides = [to_bits(side, type).reshape(shape) for side in (x, y)]
        paths = save([side.repeat(COPIES, 1) for side in sides])
        program = build(type, ops, len(shape))
        if load:
            stamped = call(["reduc-run", "-", *paths, "--emit=mlir"], program)
            assert re.search(load, lower(stamped, "vectorize")), f"no {kind} kernel"
        results = run(program, paths, len(ops), *options)
        for (op, result, expected), bits in zip(ops, results):
            bits = bits.ravel()
            for n in np.flatnonzero(~agrees(op, result, bits, expected))[:1]:
                yield (
                    f"{kind}: {op} of {x[n]}, {y[n]} has bits {int(bits[n]):#x}, "
                    f"but should be {expected[n]}"
                )


if __name__ == "__main__":
    np.seterr(all="ignore")
    types, on_gpu = types_and_target()
    faults = [fault for type in types for fault in check(type, on_gpu)]
    sys.exit("\n".join(faults) or None)
