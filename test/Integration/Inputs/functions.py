"""Checks float functions against long double: functions.py [--cuda] TYPE...

Every function runs in a scalar kernel, a 1-D vector one and an interleaved one,
which must agree to the bit and make no call. With --cuda, a GPU's kernel takes
the place of the last two.

REDUC_TEST_SEED and REDUC_TEST_CASES steer the random operands.
"""

import itertools
import os
import re
import sys
from fractions import Fraction

import numpy as np
from harness import call, lower, run, save, types_and_target

COPIES = 17
CASES = int(os.environ.get("REDUC_TEST_CASES", "5000"))
random = np.random.default_rng(int(os.environ.get("REDUC_TEST_SEED", "0")))


def arctan_of_inverse(n, one):
    return sum((-1) ** k * (one // n ** (2 * k + 1)) // (2 * k + 1) for k in range(300))


HALF_PI = Fraction(
    8 * arctan_of_inverse(5, 2**1300) - 2 * arctan_of_inverse(239, 2**1300), 2**1300
)


def closest_multiple(unit, limit):
    """The n below `limit` that brings n * unit closest to a multiple of pi/2."""
    return (unit / HALF_PI).limit_denominator(limit - 1).denominator


class Operands:
    """The operands of one type that each function finds hard."""

    def __init__(self, type):
        self.info = np.finfo(f"f{int(type[1:]) // 8}")
        self.dtype = self.info.dtype

    def join(self, *parts):
        return np.concatenate([np.ravel(part).astype(self.dtype) for part in parts])

    def around(self, *values):
        """Each value and its nearest neighbours, with both signs."""
        bits = self.join(*values).view(f"i{self.dtype.itemsize}")
        near = np.add.outer(bits, np.arange(-2, 3, dtype=bits.dtype)).view(self.dtype)
        return self.join(near, -near)

    def special(self):
        info, whole = self.info, 2.0**self.info.nmant
        return self.around([0, 0.5, 1, 2, 3, whole, 2 * whole, info.tiny, np.inf])

    def patterns(self):
        return np.frombuffer(random.bytes(CASES * self.dtype.itemsize), self.dtype)

    def between(self, low, high):
        return random.uniform(low, high, CASES).astype(self.dtype)

    def scales(self, low, high):
        """Spread evenly over the exponents, with both signs."""
        signs = random.choice([-1, 1], CASES)
        return (signs * 2 ** random.uniform(low, high, CASES)).astype(self.dtype)

    def any(self, *more):
        usual = self.special(), self.patterns(), self.scales(-30, 12)
        return [self.join(*usual, self.between(-2, 2), *more)]

    def any_pairs(self, *more):
        special = np.meshgrid(self.special(), self.special())
        pairs = special, (self.patterns(), self.patterns()), *more
        return [self.join(*side) for side in zip(*pairs)]

    def logs(self):
        """From past underflow to past overflow."""
        least, most = np.log([self.info.smallest_subnormal, self.info.max])
        return self.between(least - 2, most + 2)

    def exp(self):
        ends = np.log([self.info.smallest_subnormal, self.info.tiny, self.info.max])
        return self.any(self.logs(), self.around(ends, ends - np.log(2)))

    def log(self):
        subnormal = self.between(0, 1) ** 8 * self.info.tiny
        return self.any(1 + self.scales(-53, 0), subnormal, self.around([2**0.5]))

    def powers_of_ten(self):
        """Those that the type holds exactly, where a log axis has its edges."""
        return [self.join([10.0**n for n in range(23) if 5**n < 2 / self.info.eps])]

    def tanh(self):
        return self.any(self.between(0.5, 0.75), self.around([0.625, 20]))

    def angles(self):
        digits = self.info.nmant + 1
        exponents = range(1 - digits, self.info.maxexp - digits + 1)
        units = [Fraction(2) ** exponent for exponent in exponents]
        hardest = [float(unit * closest_multiple(unit, 2**digits)) for unit in units]
        multiples = np.rint(self.scales(0, 32)) * float(HALF_PI)
        limits = 2.0 ** np.arange(10, 32)
        near = self.around(hardest, limits, [1e22, 1e300])
        return self.any(near, multiples, self.scales(0, 32))

    def rounding(self):
        return self.any(self.scales(0, 54), self.around(np.arange(0, 8, 0.5)))

    def powers(self):
        bases = abs(self.patterns()), self.between(0.5, 2), 1 + self.scales(-53, -1)
        whole = self.between(-20, 20), np.rint(self.between(-40, 40))
        return self.any_pairs(whole, *[(x, self.logs() / np.log(x)) for x in bases])

    def exact_powers(self):
        info = self.info
        pairs = [(2, n) for n in range(info.minexp - info.nmant, info.maxexp)]
        for x, n in itertools.product(range(-100, 101), range(35)):
            if abs(x**n) < 2 ** (info.nmant + 1):
                pairs.append((x, n))
        roots = np.rint(self.between(0, 2 ** (info.nmant // 2)))
        more = [(self.patterns(), 1), (roots, 2), (roots**2, 0.5)]
        more = [np.broadcast_arrays(*pair) for pair in more]
        return [self.join(*side) for side in zip(zip(*pairs), *more)]

    def remainders(self):
        divisors = (
            self.patterns(),
            self.scales(-5, 5),
            self.scales(-30, 3) * self.info.tiny,
        )
        quotients = self.scales(-2, 60), np.rint(self.scales(0, 30))
        huge = [self.between(0, 1) * self.info.max for _ in range(2)]
        return self.any_pairs(huge, *[(q * y, y) for q in quotients for y in divisors])


# Each op's reference, operands and greatest error in ulp.
CHECKS = [
    ("math.exp", np.exp, Operands.exp, 2),
    ("math.exp", np.exp, lambda of: [of.join([0.0, -0.0])], 0),
    ("math.log", np.log, Operands.log, 2),
    ("math.log10", np.log10, Operands.log, 2),
    ("math.log10", lambda x: np.rint(np.log10(x)), Operands.powers_of_ten, 0),
    ("math.tanh", np.tanh, Operands.tanh, 2),
    ("math.sin", np.sin, Operands.angles, 2),
    ("math.cos", np.cos, Operands.angles, 2),
    ("math.powf", np.power, Operands.powers, 2),
    ("math.powf", np.power, Operands.exact_powers, 0),
    ("math.floor", np.floor, Operands.rounding, 0),
    ("math.ceil", np.ceil, Operands.rounding, 0),
    ("arith.remf", np.fmod, Operands.remainders, 0),
]


def build(op, type, arity, rank):
    """Applies `op` to each element, and takes the maximum along dim 1."""
    source, result = (f"tensor<{'?x' * n}{type}>" for n in (rank, rank - 1))

    def each(pattern):
        return ", ".join(pattern.format(n) for n in range(arity))

    return f"""
    func.func @apply({each("%a{}: " + source)}) -> {result} {{
      %r = reduc.reduce {each("%a{}")} dims [1]
        map({each("%x{}: " + type)}) {{
          %y = {op} {each("%x{}")} : {type}
          reduc.yield %y : {type}
        }}
        combine {{ arith.maximumf }} : {each(source)} -> {result}
      return %r : {result}
    }}"""


def errors(result, exact):
    """In ulp, and infinite for a wrong sign, NaN, infinity or exact zero."""
    info = np.finfo(result.dtype)
    nearest = exact.astype(result.dtype)
    last_place = np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant
    error = np.ldexp(abs(result - exact), -last_place)
    error = np.where(np.isfinite(nearest) & (exact != 0), error, np.inf)
    error[(result == nearest) & np.isinf(error)] = 0
    error[np.isnan(result) | (np.signbit(result) != np.signbit(exact))] = np.inf
    error[np.isnan(result) & np.isnan(exact)] = 0
    return error


# The operands' shape, their copies, a type that the op must take, and options.
KERNELS = {
    "scalar": ((-1, 1), 1, None, ["--reference"]),
    "vector": ((-1, 1), 1, r"vector<(\d+x)?\d+xf", []),
    "interleaved": ((-1, 1, 3), COPIES, r"vector<3x\d+xf", []),
    "GPU": ((-1, 1), 1, None, ["--target=cuda"]),
}


def evaluate(op, type, operands, kernel):
    shape, copies, vector, options = KERNELS[kernel]
    paths = save([side.reshape(shape).repeat(copies, 1) for side in operands])
    program = build(op, type, len(operands), len(shape))
    emit = ["reduc-run", "-", *paths, *options, "--emit"]
    if vector:
        vectorized = lower(call([*emit, "mlir"], program), "vectorize")
        assert re.search(f"{op} .* : {vector}", vectorized), f"no {vector}"
    # A GPU has no library, so a kernel that made a call would not load.
    if kernel != "GPU":
        assembly = call([*emit, "asm"], program)
        assert not re.search(r"\tcall|@PLT", assembly), f"{op} makes a call"
    return run(program, paths, 1, *options)[0].ravel()


def check(kernels, type, op, reference, draw, bound):
    """Prints the worst error, and gives a line for each fault."""
    operands = draw(Operands(type))
    # Shuffled, so that a lane has all kinds of neighbours, and in rows of three.
    count = len(operands[0])
    order = random.permutation(3 * (count // 3 + 100)) % count
    operands = [side[order] for side in operands]

    scalar = evaluate(op, type, operands, "scalar")
    exact = reference(*[side.astype(np.longdouble) for side in operands])
    error = errors(scalar, exact)
    print(f"{op} {type}: {error.max():.3f} ulp")
    faults = {"is too far off": error > bound}
    for kernel in kernels:
        result = evaluate(op, type, operands, kernel)
        faults[f"differs in the {kernel} kernel"] = errors(result, scalar) > 0
    for fault, where in faults.items():
        for n in np.flatnonzero(where)[:3]:
            text = ", ".join(float(side[n]).hex() for side in operands)
            yield f"{op} {text} : {type} {fault}: {scalar[n]!r} for {exact[n]!r}"


if __name__ == "__main__":
    np.seterr(all="ignore")
    types, on_gpu = types_and_target()
    kernels = ["GPU"] if on_gpu else ["vector", "interleaved"]
    checks = itertools.product(types, CHECKS)
    faults = [fault for type, rest in checks for fault in check(kernels, type, *rest)]
    sys.exit("\n".join(faults) or None)
