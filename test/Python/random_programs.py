"""Random programs, which both reduc and the oracle can run."""

from dataclasses import dataclass, field

import numpy as np
import oracle
import random_arrays as arrays
import reduc
from random_arrays import choose
from reduc import agg

#: These round as NumPy's do, so a selector or comparison that reads them cannot differ.
_UNARY = """absolute negative invert logical_not floor ceil sqrt square isnan isfinite
    ismissing astype astype""".split()
_BINARY = """add add subtract subtract multiply multiply divide minimum maximum less
    less_equal greater equal not_equal logical_and logical_or logical_xor bitwise_and
    bitwise_or bitwise_xor floor_divide remainder left_shift right_shift""".split()

_NAN_FORMS = "sum prod min max mean var std argmin argmax".split()
_SELECTORS = ["first", "last", "min", "max"]
_REDUCTIONS = [
    *_NAN_FORMS,
    *("nan" + name for name in _NAN_FORMS),
    *"any all count_nonzero logsumexp".split(),
    *(
        "agg." + name
        for name in "count any all sum prod logsumexp mean var std".split()
    ),
    *("agg." + name + form for name in _SELECTORS for form in ("", "", "_n")),
    "agg.digits",
    "mapreduce",
]


def _append_digit(p, q):
    return 3 * p + q


_DIGITS = {
    "fold": agg.Reducer(lambda x: x, _append_digit),
    "associative": agg.Reducer(
        lambda x: (x, 3),
        lambda p, q: (p[0] * q[1] + q[0], p[1] * q[1]),
        lambda state: state[0],
        order="associative",
    ),
}


class Name(str):
    """An argument, or the result of an earlier step."""

    __repr__ = str.__str__


@dataclass
class Step:
    function: str
    operands: list
    options: dict = field(default_factory=dict)

    def __str__(self):
        options = [f"{key}={value!r}" for key, value in self.options.items()]
        return f"{self.function}({', '.join([*map(repr, self.operands), *options])})"

    def _bind(self, values):
        def look_up(x):
            return values[x] if isinstance(x, Name) else x

        options = {key: look_up(x) for key, x in self.options.items()}
        return [look_up(x) for x in self.operands], options

    def expect(self, values):
        operands, options = self._bind(values)
        if self.function.startswith("agg."):
            options.pop("order", None)
            return oracle.aggregate(self.function[4:], *operands, **options)
        if self.function == "mapreduce":
            return oracle.aggregate("digits", *operands, **{"skip": "none"} | options)
        if self.function in _REDUCTIONS:
            return oracle.reduction(self.function, *operands, **options)
        return oracle.apply(self.function, *operands, **options)

    def run(self, values):
        operands, options = self._bind(values)
        if self.function.startswith("agg."):
            return _reduce(self.function[4:], *operands, **options)
        if self.function == "mapreduce":
            return reduc.mapreduce(None, _append_digit, *operands, **options)
        if self.function == "astype":
            return operands[0].astype(**options)
        is_own = self.function in (*_REDUCTIONS, "ismissing")
        return getattr(reduc if is_own else np, self.function)(*operands, **options)


def _reduce(name, x, axis, keepdims, pick=False, other=None, order=None, **options):
    reducer = (_DIGITS[order] if order else getattr(agg, name))(x, **options)
    reducer = agg.where(reducer, other) if pick else reducer
    return reduc.reduce(reducer, axis, keepdims=keepdims)


@dataclass
class Parameter:
    dtype: str
    rank: int
    #: What it is passed as: "array", "masked", "arrow", "number", or "start", which is
    #: a row of small numbers for `initial` and `fill`.
    kind: str
    is_weights: bool = False

    def draw(self, rng, space, is_full):
        if self.kind == "number":
            return np.dtype(self.dtype).type(rng.integers(1, 5)).item()
        whole = space[len(space) - self.rank :]
        shape = [n if is_full or rng.random() < 0.75 else 1 for n in whole]
        if self.kind == "start":
            return arrays.random_layout(
                rng, rng.integers(0, 9, shape).astype(self.dtype)
            )
        values = arrays.random_values(rng, shape, self.dtype)
        if self.is_weights:
            values = np.where(values != values, values, rng.integers(0, 4, shape))
            values = values.astype(self.dtype)
        if self.kind == "array":
            values = arrays.random_layout(rng, values)
            return np.broadcast_to(values, whole) if rng.random() < 0.2 else values
        missing = arrays.random_flags(rng, shape)
        values = arrays.with_garbage(rng, values, missing)
        if self.kind == "arrow":
            return arrays.to_arrow(values, missing, offset=int(rng.integers(70)))
        return np.ma.MaskedArray(
            *(arrays.random_layout(rng, x) for x in (values, missing))
        )


class Program:
    """Steps that the oracle accepts, for the arguments that it first draws."""

    def __init__(self, rng, elements, is_traced):
        self.rng, self.elements, self.is_traced = rng, elements, is_traced
        self.rank = choose(rng, [1, 1, 2, 2, 2, 2, 3, 3, 4])
        self.parameters = {Name(f"x{i}"): self._parameter(i) for i in range(3)}
        self.parameters[Name("w")] = self._parameter(3, is_weights=True)
        dtype = choose(rng, ["int64", "int64", "uint8", "float32"])
        self.parameters[Name("start")] = Parameter(dtype, 1, "start")
        if is_traced:
            dtype = choose(rng, ["int64", "float64"])
            self.parameters[Name("s")] = Parameter(dtype, 0, "number")
        self.arguments = self.draw_arguments()
        self.steps, self.results = {}, []
        self._values = {k: oracle.to_value(x) for k, x in self.arguments.items()}
        self._pool = [Name("x0"), Name("x1"), Name("x2")]
        self._dims = self._draw_dims(self.rank)
        if is_traced:
            self._add_stages()
        else:
            self.results.append(self._add(self._reduction))

    def __str__(self):
        lines = [f"{name}: {_describe(x)}" for name, x in self.arguments.items()]
        lines += [f"{name} = {step}" for name, step in self.steps.items()]
        return "\n".join([*lines, f"return {self.results}"])

    def draw_arguments(self):
        space = arrays.random_shape(self.rng, self.rank, self.elements)
        return {
            name: parameter.draw(self.rng, space, is_full=name == "x0")
            for name, parameter in self.parameters.items()
        }

    def run(self, **values):
        for name, step in self.steps.items():
            values[name] = step.run(values)
        return {name: values[name] for name in self.results}

    def expect(self, actual=None):
        """The results. Each step that reads an inexact one reads it from `actual`."""
        values = {name: oracle.to_value(x) for name, x in self.arguments.items()}
        expected = dict(values)
        for name, step in self.steps.items():
            values[name] = expected[name] = step.expect(values)
            if actual and expected[name].highest is not None:
                values[name] = oracle.settled(expected[name], actual[name])
        return {name: expected[name] for name in self.results}

    def _chance(self, probability):
        return self.rng.random() < probability

    def _parameter(self, index, is_weights=False):
        dtype = choose(self.rng, arrays.DTYPES + ["float32", "float64"] * 4)
        is_full = index == 0 or self._chance(0.6)
        rank = self.rank if is_full else int(self.rng.integers(self.rank + 1))
        kinds = ["array", "array", "masked"] if rank else ["array"]
        kind = choose(self.rng, kinds + ["arrow"] * 2 * (rank == 1))
        return Parameter(dtype, rank, kind, is_weights)

    def _add_stages(self):
        for _ in range(choose(self.rng, [1, 1, 2, 2, 3])):
            for _ in range(self.rng.integers(4)):
                self._pool.append(self._add(self._elementwise, self._pool))
            if self._chance(0.1):
                self.results.append(self._pool[-1])
            reduced = [
                self._add(self._reduction) for _ in range(self.rng.integers(1, 4))
            ]
            for _ in range(choose(self.rng, [0, 0, 1, 2])):
                reduced.append(self._add(self._elementwise, reduced))
            self.results += [
                name
                for name in reduced
                if name == reduced[-1]
                or self._values[name].highest is not None
                or self._chance(0.6)
            ]
            self._pool.append(self._add(self._elementwise, self._pool, reduced))

    def _add(self, draw_step, *pools):
        """Draws until the types and shapes suit the step."""
        name = Name(f"t{len(self.steps)}")
        while True:
            step = draw_step(*pools)
            try:
                if self._size(step) <= 4 * max(self.elements, 10_000):
                    self._values[name] = step.expect(self._values)
                    self.steps[name] = step
                    return name
            except (IndexError, TypeError, ValueError):
                continue

    def _size(self, step):
        names = [x for x in (*step.operands, *step.options.values()) if type(x) is Name]
        space = np.broadcast_shapes(*(np.shape(self._values[x].data) for x in names))
        if "n" in step.options and step.options["axis"] is not None:
            kept = np.delete(space, np.array(step.options["axis"], int))
            return max(np.prod(space), np.prod(kept) * step.options["n"])
        return np.prod(space)

    def _recent(self, pool):
        return pool[-1] if self._chance(0.4) else choose(self.rng, pool)

    def _elementwise(self, pool, results=None):
        first = self._recent(results or pool)
        rest = [
            choose(self.rng, [0, 1, 3, 0.5, Name("s")])
            if self._chance(0.25)
            else choose(self.rng, pool)
            for _ in range(2)
        ]
        if self._chance(0.25):
            return Step("where", [first, *rest])
        if results or self._chance(0.7):
            operands = [first, rest[0]][:: choose(self.rng, [1, -1])]
            return Step(choose(self.rng, _BINARY), operands)
        function = choose(self.rng, _UNARY)
        options = {"dtype": choose(self.rng, arrays.DTYPES)}
        return Step(function, [first], options if function == "astype" else {})

    def _draw_dims(self, rank):
        axis = tuple(
            int(dim) - rank * self._chance(0.3)
            for dim in self.rng.permutation(rank)
            if self._chance(0.5)
        )
        if not axis and self._chance(0.9):
            axis = None if self._chance(0.5) or not rank else -1
        return {"axis": axis, "keepdims": self._chance(0.5)}

    def _reduction(self):
        rng, function = self.rng, choose(self.rng, _REDUCTIONS)
        name = function.removeprefix("agg.").removeprefix("nan")
        x = self._recent(self._pool) if self._chance(0.7) else Name("x0")
        dtype, rank = self._values[x].data.dtype, self._values[x].data.ndim
        options = dict(self._dims) if self._chance(0.8) else self._draw_dims(rank)

        def offer(probability, key, *choices):
            if self._chance(probability):
                options[key] = choose(rng, choices)

        offer(0.3, "skip", "none", "missing", "nan", "both")
        offer(0.25, "where", *self._pool)
        offer(0.15, "fill", 7, 0.5, Name("start"), *[Name("s")] * self.is_traced)
        if name.endswith("_n"):
            offer(1, "n", 1, 2, 3, 4, 5, 10, 33, 100)
        else:
            offer(0.15, "min_count", 1, 2, 5, 100)
        if name in ("mean", "var", "std"):
            offer(0.3, "weights", Name("w"))
        if name in ("var", "std"):
            offer(0.4, "ddof", 1, 2.5)
        if name in ("sum", "prod") and dtype.kind != "f":
            offer(0.1, "dtype", "float32", "float64")
        if name == "digits":
            offer(1, "order", *_DIGITS)
        if name in ("digits", "mapreduce"):
            offer(dtype != np.int64, "dtype", "int64")
        if name == "mapreduce":
            offer(0.3, "initial", 5)
            offer(
                0.5 * (self.parameters["start"].dtype == "int64"),
                "initial",
                Name("start"),
            )
        if function.startswith("agg.") and name.removesuffix("_n") in _SELECTORS:
            offer(0.5, "pick", True)
            offer(0.5 * ("pick" in options), "other", *self._pool)
        if name in ("sum", "prod", "min", "max") and "pick" not in options:
            offer(0.25 * (dtype.kind != "b"), "initial", 0, 2, 100)
            offer(0.25 * ("dtype" not in options), "initial", Name("start"))
        if name in ("any", "all", "count"):
            offer(0.2, "initial", False, True)
        return Step(function, [x], options)


def _describe(x):
    if hasattr(x, "offset"):
        return f"Arrow {x.type} of length {len(x)} from bit {x.offset}"
    if not isinstance(x, np.ndarray):
        return repr(x)
    mask = f", mask strides {x.mask.strides}" if np.ma.isMaskedArray(x) else ""
    return f"{x.dtype} {x.shape}, strides {x.strides}{mask}"
