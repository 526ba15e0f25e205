"""Random reductions into bins, which both reduc and the oracle can run."""

import math
import os
from dataclasses import dataclass

import bin_oracle
import guarded
import numpy as np
import oracle
import random_arrays as arrays
import reduc
from random_arrays import choose
from random_programs import Name
from reduc import agg

#: Either side of a vector, and of the runs of rows whose keys are worked out at once.
_SHORT = [0, 1, 2, 7, 31, 32, 33, 255, 256, 257, 511, 512, 513, 1025, 5000, 20_000]
#: From this many rows of a few bytes, threads are used.
MANY_ROWS = 600_000
#: From this many bins of 8 bytes, threads share one table, each owning some bins.
MANY_BINS = 2_200_000

DISTRIBUTIONS = ["uniform", "sorted", "runs", "one bin", "mostly one bin"]
SELECTORS = ["first", "last", "min", "max"]
_ARITHMETIC = "count any all sum prod logsumexp mean var std".split()
_SKIPS = ["none", "missing", "nan", "both"]


def _scaled_digits(p, q):
    return p[0] * q[1] + q[0], p[1] * q[1]


def _user_reducers(term):
    """By order: a reducer of `term` of each element, and its name in the oracle."""
    digits = (lambda x: (term(x), 3)), _scaled_digits, (lambda state: state[0])
    total = agg.Reducer(term, lambda p, q: p - ~q - 1, empty=0, order="commutative")
    return {
        "commutative": (total, "sum"),
        "associative": (agg.Reducer(*digits, order="associative"), "digits"),
        "fold": (agg.Reducer(term, lambda p, q: 3 * p + q), "digits"),
    }


#: By whether they add its position to each element.
USER_REDUCERS = {
    False: _user_reducers(lambda x: x),
    True: _user_reducers(lambda x: x + reduc.position()),
}


def seeds(default_count):
    first = int(os.environ.get("REDUC_TEST_SEED", "0"))
    return range(first, first + int(os.environ.get("REDUC_TEST_CASES", default_count)))


def random_keys(rng, count, size, distribution):
    keys = rng.integers(size, size=count)
    if distribution == "sorted":
        return np.sort(keys)
    if distribution == "runs":
        return keys[np.cumsum(rng.random(count) < choose(rng, [0.3, 0.01])) - 1]
    hot_share = {"uniform": 0, "mostly one bin": 0.9, "one bin": 1}[distribution]
    return np.where(rng.random(count) < hot_share, rng.integers(size), keys)


def make_reducer(name, *x, pick=False, other=None, by=(), positional=False, **options):
    """From the arguments of `oracle.aggregate`. `by` has codes and sizes."""
    users = USER_REDUCERS[positional]
    reducer = (users[name][0] if name in users else getattr(agg, name))(*x, **options)
    reducer = agg.where(reducer, other) if pick else reducer
    for codes, size in reversed(by):
        reducer = agg.by(codes, reducer, size)
    return reducer


@dataclass
class _Reducer:
    name: str
    operands: list
    options: dict


class Case:
    """A call of `groupby`, `points` or `reduce`, with several reducers.

    If it `streams`, its rows are along dim 0 and its ranges are not automatic.
    """

    def __init__(self, rng, traversal, streams=False):
        self.rng, self.traversal, self.streams = rng, traversal, streams
        self.is_traced = streams or self._chance(0.3)
        self.columns, self.keywords, self._sizes = {}, {}, []
        #: The names of the columns that have every row.
        self.chunked = []
        self._draw_space()
        self._where = self._flags("where") if self._chance(0.3) else None
        {"groupby": self._draw_groups, "points": self._draw_canvas}.get(
            traversal, self._draw_axis
        )()
        if self._where:
            self.keywords["where"] = self._where
        self._offer(self.keywords, 0.15, "skip", *_SKIPS)
        self._category_sizes = {"c": choose(rng, [1, 2, 3, 7]), "d": 2}
        count = choose(rng, [1, 1, 1, 2, 2, 3, 5])
        self.reducers = [self._reducer(is_first=i == 0) for i in range(count)]

    def __str__(self):
        lines = [f"{name}: {_describe(x)}" for name, x in self.columns.items()]
        call = f"{self.traversal}({self.keywords}), traced: {self.is_traced}"
        return "\n".join([*lines, call, *map(str, self.reducers)])

    @property
    def can_merge(self):
        return not any(
            r.name == "fold" or r.options.get("positional") for r in self.reducers
        )

    def run(self, **columns):
        columns = self.columns | columns
        reducers = [
            make_reducer(
                r.name, *_bound(r.operands, columns), **_bound(r.options, columns)
            )
            for r in self.reducers
        ]
        keys = [columns[name] for name in ("keys", "x", "y") if name in columns]
        function = getattr(reduc, self.traversal)
        return function(*keys, reducers, **_bound(self.keywords, columns))

    def expect(self, rows=None):
        """The results, for that many of the first rows."""
        columns = self.columns | {k: self.columns[k][:rows] for k in self.chunked}
        space = (len(range(self.space[0])[:rows]), *self.space[1:])
        values = {name: _native(oracle.to_value(x)) for name, x in columns.items()}
        bins = []
        if self.traversal == "groupby":
            bins = [(values["keys"], self._sizes[0])]
        if self.traversal == "points":
            bins = bin_oracle.canvas(values["x"], values["y"], **self.keywords)
        return [self._expect(r, values, bins, space) for r in self.reducers]

    def _expect(self, reducer, values, bins, space):
        options, name = _bound(reducer.options, values), reducer.name
        (x,) = _bound(reducer.operands, values) or [np.broadcast_to(True, space)]
        if options.pop("positional", False):
            x = oracle.apply("add", x, bin_oracle.positions(space, self.dims))
        if name in USER_REDUCERS[False]:
            _, name = USER_REDUCERS[False][name]
        if self._where:
            own = options.get("where", True)
            options["where"] = oracle.apply("logical_and", values["where"], own)
        options.setdefault("skip", self.keywords.get("skip", "both"))
        for key in {"initial", "fill"} & options.keys():
            options[key] = oracle.to_value(options[key]).data
        bins = [(self._aligned(k), n) for k, n in [*bins, *options.pop("by", [])]]
        if not bins:
            return oracle.aggregate(name, x, axis=tuple(self.dims), **options)
        return bin_oracle.binned(bins, name, x, dims=self.dims, **options)

    def _aligned(self, keys):
        keys = oracle.to_value(keys)
        if keys.data.ndim == len(self.space):
            return keys
        index = (..., *[None] * (len(self.space) - self.dims.stop))
        return oracle.Value(keys.data[index], keys.missing[index])

    def _chance(self, probability):
        return self.rng.random() < probability

    def _offer(self, options, probability, key, *choices):
        """A choice may be a function, which is called only if it is taken."""
        if self._chance(probability):
            choice = choose(self.rng, choices)
            options[key] = choice() if callable(choice) else choice

    # Shapes

    def _draw_space(self):
        rng = self.rng
        before, after = (
            [choose(rng, [1, 2, 3, 4, 9, 17, 40]) for _ in range(count)]
            for count in choose(rng, [(0, 0)] * 6 + [(0, 1), (1, 0), (1, 1), (0, 2)])
        )
        before *= not self.streams and self.traversal != "points"
        after *= self.traversal != "points"
        further = [choose(rng, [1, 2, 5, 33])] * self._chance(0.2)
        self._kept = before, after
        self._width = math.prod(before + after)
        elements = int(MANY_ROWS * rng.uniform(1, 1.2))
        rows = elements // math.prod(before + further + after)
        if self._chance(0.85):
            rows = min(choose(rng, _SHORT), rows // 10)
        self.space = (*before, rows, *further, *after)
        self.dims = range(len(before), len(self.space) - len(after))
        self._is_large = math.prod(self.space) > MANY_ROWS / 2
        self._key_shape = tuple(self.space[dim] for dim in self.dims)

    def _draw_size(self):
        if self._chance(0.3 if self._is_large else 0.02):
            return MANY_BINS // self._width + 1
        size = choose(self.rng, [1, 2, 3, 12, 12, 100, 257, 1000, 5000, 70_000])
        return min(size, 200_000 // self._width)

    def _draw_axis(self):
        dims = tuple(dim - len(self.space) * self._chance(0.3) for dim in self.dims)
        self.keywords["axis"] = dims if len(dims) > 1 else dims[0]

    def _draw_groups(self):
        self._sizes = [self._draw_size()]
        keys = self.columns[self._keys("keys", self._sizes[0])]
        self.keywords["size"] = self._sizes[0]
        if self.dims != range(_rank(keys)) or self._chance(0.3):
            self._draw_axis()

    def _draw_canvas(self):
        size = self._draw_size()
        width = choose(self.rng, [1, 3, math.isqrt(size), math.isqrt(size), size])
        self._sizes = [-(-size // width), width]
        self.keywords |= {"height": self._sizes[0], "width": width}
        for name, cells in zip("yx", divmod(self._bins(self.space, size), width)):
            self._coordinates(name, cells, self._sizes[name == "x"])

    # Columns

    def _add(self, name, values, may_be_missing=True):
        """Stores it in some layout, and perhaps with missing elements."""
        rng = self.rng
        if may_be_missing and self._chance(0.3):
            missing = arrays.random_flags(rng, values.shape)
            missing &= rng.random(values.shape) < choose(rng, [0.01, 0.5, 1])
            values = arrays.with_garbage(rng, values, missing)
            if values.ndim == 1 and values.dtype.kind != "M" and self._chance(0.4):
                column = arrays.to_arrow(values, missing, int(rng.integers(70)))
            else:
                column = np.ma.MaskedArray(self._stored(values), self._stored(missing))
        else:
            column = self._stored(values)
        self.columns[name] = column
        return Name(name)

    def _add_rows(self, name, *arguments):
        self.chunked.append(name)
        return self._add(name, *arguments)

    def _stored(self, values):
        if self._chance(0.1):
            values = values.astype(values.dtype.newbyteorder())
        view = arrays.random_layout(self.rng, values)
        if self._chance(0.2):
            view = view.copy("F")
        place = choose(self.rng, [guarded.before_guard, guarded.after_guard])
        return guarded.beside_guard(view, place)

    def _bins(self, shape, size):
        distribution = choose(self.rng, ["uniform", *DISTRIBUTIONS])
        keys = random_keys(self.rng, math.prod(shape), size, distribution)
        return keys.reshape(shape)

    def _keys(self, name, size):
        if name in self.columns:
            return Name(name)
        rng, shape = self.rng, self._key_shape
        if self._chance(0.25):
            shape = [
                n if dim in self.dims or self._chance(0.7) else 1
                for dim, n in enumerate(self.space)
            ]
        dtype = np.dtype(choose(rng, ["bool", *arrays.INTEGERS, "int32", "int64"]))
        largest = 1 if dtype.kind == "b" else np.iinfo(dtype).max
        keys = self._bins(shape, min(size, largest + 1)).astype(dtype)
        if dtype.kind == "i" and self._chance(0.4):
            negative = rng.choice([-1, -2, -largest - 1], shape).astype(dtype)
            keys = np.where(rng.random(shape) < choose(rng, [0.1, 0.9]), negative, keys)
        if self._where and keys.shape == self.space and size <= largest:
            where = oracle.to_value(self.columns["where"])
            keys = np.where(where.data & ~where.missing, keys, dtype.type(largest))
        return self._add_rows(name, keys)

    def _coordinates(self, name, cells, count):
        rng, is_log = self.rng, self._chance(0.2)
        lo, extent = rng.normal(), rng.uniform(0.5, 3)
        dtype = choose(rng, ["float32", "float64"])
        within = rng.random(cells.shape)
        if not is_log:
            lo, extent = choose(rng, [(lo, extent), (0, count), (-20, 100), (290, 0.1)])
            dtype = choose(rng, [dtype] * 8 + ["float16", "int16", "int64", "uint8"])
            # A log axis may round either way at an edge, but a linear one may not.
            within[rng.random(cells.shape) < 0.3] = 0
        x = lo + (cells + within) * (extent / count)
        bounds = lo, lo + extent
        strays = [np.nan, np.inf, -np.inf, lo - 1, lo + extent + 1, *bounds]
        is_stray = rng.random(cells.shape) < choose(rng, [0, 0.1, 0.9])
        x = np.where(is_stray, rng.choice(strays, cells.shape), x)
        if is_log:
            self.keywords[name + "_scale"] = "log"
            x, bounds = 10**x, tuple(10.0**bound for bound in bounds)
        if self.streams or is_log or self._chance(0.7):
            self.keywords[name + "_range"] = bounds
        with np.errstate(over="ignore"):
            self._add_rows(name, oracle.cast(x, dtype))

    def _broadcasting(self, name, draw, may_be_missing=True):
        """A column of the whole space, or one that is repeated along the rows."""
        if name in self.columns:
            return Name(name)
        if len(self.space) > 1 and self._chance(0.3):
            return self._add(name, draw(self.space[1:]), may_be_missing)
        return self._add_rows(name, draw(self.space), may_be_missing)

    def _flags(self, name):
        def draw(shape):
            return arrays.random_flags(self.rng, shape) | (self.rng.random(shape) < 0.2)

        return self._broadcasting(name, draw)

    def _weights(self):
        dtype = choose(self.rng, ["uint8", "int64", *arrays.FLOATS])
        return self._broadcasting(
            "weights", lambda shape: self.rng.integers(0, 4, shape).astype(dtype)
        )

    def _random_values(self, shape, dtype):
        if dtype != "M8[ns]":
            return arrays.random_values(self.rng, shape, dtype)
        return arrays.random_values(self.rng, shape, "int64").view(dtype)

    def _payload(self):
        dtype = choose(self.rng, [*arrays.DTYPES, "M8[ns]"])
        return self._broadcasting("other", lambda s: self._random_values(s, dtype))

    def _values(self, name, dtypes):
        if name not in self.columns:
            dtype = choose(self.rng, dtypes)
            self._add_rows(name, self._random_values(self.space, dtype))
        return Name(name)

    def _start(self, by):
        """Small numbers that broadcast to the result."""
        before, after = self._kept
        shape = [*before, *self._sizes, *(size for _, size in by), *after]
        shape = [n if self._chance(0.8) else 1 for n in shape]
        dtype = choose(self.rng, ["int64", "uint8", "float32"])
        values = self.rng.integers(0, 9, shape).astype(dtype)
        return self._add(f"start{len(self.columns)}", values, may_be_missing=False)

    # Reducers

    def _reducer(self, is_first):
        rng, options = self.rng, {}
        forms = [name + form for name in SELECTORS for form in ("", "_n")]
        name = choose(
            rng, [*_ARITHMETIC, "count", "sum", *forms, *USER_REDUCERS[False]]
        )

        def offer(*arguments):
            self._offer(options, *arguments)

        cells = math.prod(self._sizes) * self._width
        needs_bins = self.traversal == "reduce" and not self.streams
        by = []
        if cells < MANY_BINS and self._chance(0.8 if needs_bins else 0.25):
            sizes = list(self._category_sizes.items())[: choose(rng, [1, 1, 1, 2])]
            by = options["by"] = [(self._keys(*each), each[1]) for each in sizes]
            cells *= math.prod(size for _, size in by)
        if name == "count" and (not is_first or self._sizes and self._width == 1):
            if not any(self._kept) or not is_first:
                if self._chance(0.5):
                    return _Reducer(name, [], options)

        offer(0.3, "skip", *_SKIPS)
        offer(0.15, "where", lambda: self._flags("own_where"))
        if name in USER_REDUCERS[False]:
            offer(0.4, "positional", True)
            x = self._values("digits", ["int64"])
        elif name in forms and self._chance(0.1):
            x = self._values("times", ["M8[ns]"])
        else:
            dtypes = arrays.DTYPES + ["float32", "float64"] * 4
            x = self._values(choose(rng, "aab"), dtypes)
        if name in forms:
            offer(0.6, "pick", True)
            offer(0.5 * ("pick" in options), "other", self._payload)

        def kind(name):
            return oracle.to_value(self.columns[name]).data.dtype.kind

        is_number = kind(options.get("other", x)) != "M"
        if name.endswith("_n"):
            longest = max(3, 3_000_000 // cells)
            options["n"] = min(choose(rng, [1, 2, 3, 3, 4, 5, 10, 33, 100]), longest)
            offer(0.15 * is_number, "fill", 7, 0.5)
        else:
            offer(0.15, "min_count", 1, 2, 5, 100)
            offer(0.15 * is_number, "fill", 7, 0.5, lambda: self._start(by))
        if name in ("mean", "var", "std"):
            offer(0.3, "weights", self._weights)
        if name in ("var", "std"):
            offer(0.4, "ddof", 1, 2.5)
        if name in ("sum", "prod", "min", "max") and "pick" not in options:
            if kind(x) in "iuf":
                offer(0.3, "initial", 0, 2, 100, lambda: self._start(by))
        if name in ("sum", "mean") and "initial" not in options:
            offer(0.1, "dtype", "float64")
        if name in ("any", "all", "count"):
            offer(0.2, "initial", False, True)
        return _Reducer(name, [x], options)


def _bound(tree, columns):
    """With the column in place of each name."""
    if isinstance(tree, dict):
        return {key: _bound(branch, columns) for key, branch in tree.items()}
    if isinstance(tree, tuple | list):
        return type(tree)(_bound(branch, columns) for branch in tree)
    return columns[tree] if isinstance(tree, Name) else tree


def _native(value):
    data = value.data.astype(value.data.dtype.newbyteorder("="), copy=False)
    return oracle.Value(data, value.missing)


def _rank(column):
    return getattr(column, "ndim", 1)


def _describe(column):
    if not isinstance(column, np.ndarray):
        return f"Arrow {column.type} of length {len(column)} from bit {column.offset}"
    kind = "masked " * np.ma.isMaskedArray(column)
    return f"{kind}{column.dtype} {column.shape}, strides {column.strides}"
