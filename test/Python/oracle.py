"""What expressions and reductions should give, in plain NumPy."""

from dataclasses import dataclass, replace
from functools import reduce as fold

import numpy as np

#: More precise than any type that reduc has, so that its rounding does not count.
EXACT = np.longdouble


@dataclass(frozen=True)
class Value:
    """An array, and which of its elements are missing."""

    data: np.ndarray
    missing: np.ndarray
    #: Whether it comes from numpy.ma, which masks the result of an all-masked slice.
    is_masked: bool = False
    #: Where rounding leaves a choice, anything from `data` up to this is right.
    highest: np.ndarray | None = None


def to_value(x):
    if isinstance(x, Value):
        return x
    if hasattr(x, "is_null"):
        zero = np.zeros((), x.type.to_pandas_dtype()).item()
        return Value(np.asarray(x.fill_null(zero)), np.asarray(x.is_null()))
    if type(x) in (bool, int, float):
        return Value(x, np.False_)
    has_mask = np.ma.getmask(x) is not np.ma.nomask
    return Value(np.asarray(np.ma.getdata(x)), np.ma.getmaskarray(x), has_mask)


def assert_matches(actual, expected):
    """Checks the shape, type, mask and values, with the sign of each exact zero."""
    present = ~expected.missing
    assert np.shape(actual) == present.shape
    np.testing.assert_array_equal(np.ma.getmaskarray(actual), expected.missing, "mask")
    if actual is np.ma.masked:
        return
    assert actual.dtype == expected.data.dtype
    got, lowest = np.asarray(np.ma.getdata(actual))[present], expected.data[present]
    if expected.highest is not None:
        highest = expected.highest[present]
        is_free = (lowest == -np.inf) & (highest == np.inf)
        outside = ~((lowest <= got) & (got <= highest) | is_free)
        np.testing.assert_array_equal(got[outside], lowest[outside])
        return
    np.testing.assert_array_equal(got, lowest)
    if got.dtype.kind == "f":
        zeros = got == 0
        np.testing.assert_array_equal(*np.signbit([got[zeros], lowest[zeros]]), "sign")


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    bits = f"u{expected.dtype.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


# Elementwise


def cast(x, dtype):
    """From float to integer it saturates, and NaN gives 0."""
    if x.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    x = np.where(np.isnan(x), 0, x).astype(EXACT)
    return np.clip(x, EXACT(limits.min), EXACT(limits.max)).astype(dtype)


def _ordering_zeros(extremum, negative_if):
    def function(a, b):
        result = np.asarray(extremum(a, b))
        if result.dtype.kind != "f":
            return result
        negative = negative_if(np.signbit(a), np.signbit(b))
        return np.where(result == 0, np.where(negative, -0.0, 0.0), result).astype(
            result.dtype
        )

    return function


_FUNCTIONS = {
    "astype": cast,
    "minimum": _ordering_zeros(np.minimum, np.logical_or),
    "maximum": _ordering_zeros(np.maximum, np.logical_and),
}


@np.errstate(all="ignore")
def apply(name, *operands, **keywords):
    """NumPy's function of that name, or `ismissing`."""
    values = [to_value(x) for x in operands]
    if name == "ismissing":
        return to_value(values[0].missing)
    function = _FUNCTIONS.get(name) or getattr(np, name)
    data = np.asarray(function(*(x.data for x in values), **keywords))
    missing = fold(np.logical_or, (x.missing for x in values))
    if name == "where":
        c, a, b = values
        missing = c.missing | np.where(c.data, a.missing, b.missing)
    elif name.endswith(("_and", "_or")) and data.dtype == bool:
        settling = name.endswith("_or")
        for x in values:
            missing = missing & (x.missing | (np.not_equal(x.data, 0) != settling))
    is_masked = any(x.is_masked for x in values)
    return Value(data, np.broadcast_to(missing, data.shape), is_masked)


# Reducers take one slice in each row, and which of its elements are kept. They give
# an array, or the lowest and highest that are right. `drift` is a further relative
# error, for sums that are not compensated.


def _within(exact, error, dtype):
    error = np.where(np.isfinite(exact), error, 0)
    return (exact - error).astype(dtype), (exact + error).astype(dtype)


def _working(dtype):
    return np.finfo(np.promote_types(dtype, np.float32))


def _widened(dtype):
    return {"f": dtype, "u": np.uint64}.get(dtype.kind, np.int64)


def _real(*dtypes):
    dtype = np.result_type(*dtypes)
    return dtype if dtype.kind == "f" else np.dtype(np.float64)


def _sum(x, keep, drift=0):
    if x.dtype.kind != "f":
        return np.sum(x, -1, _widened(x.dtype), where=keep)
    terms = np.where(keep, x, 0).astype(EXACT)
    error = (64 * _working(x.dtype).eps + drift) * abs(terms).sum(-1)
    return _within(terms.sum(-1), error, x.dtype)


def _prod(x, keep):
    if x.dtype.kind != "f":
        return np.prod(x, -1, _widened(x.dtype), where=keep)
    factors, limits = np.where(keep, x, 1).astype(np.float64), _working(x.dtype)
    exact = factors.prod(-1, EXACT)
    lowest, highest = _within(exact, keep.sum(-1) * limits.eps * abs(exact), x.dtype)
    # Whether a partial product overflows depends on the grouping.
    exponents = np.nan_to_num(np.log2(abs(factors)), nan=0, posinf=0, neginf=0)
    may_overflow = abs(exponents).sum(-1) >= -limits.minexp
    lowest[may_overflow], highest[may_overflow] = -np.inf, np.inf
    return lowest, highest


def _weighted(x, keep, weights):
    """The result's type, and the elements and weights, which are 0 if not kept."""
    dtype = _real(x.dtype) if weights is None else _real(x.dtype, weights.dtype)
    weights = np.where(keep, 1 if weights is None else weights, 0).astype(EXACT)
    return dtype, np.where(keep, x, 0).astype(np.float64).astype(EXACT), weights


def _mean(x, keep, weights=None, drift=0):
    dtype, x, weights = _weighted(x, keep, weights)
    terms, total = x * weights, weights.sum(-1)
    error = (128 * _working(dtype).eps + drift) * abs(terms).sum(-1)
    return _within(terms.sum(-1) / total, error / total, dtype)


def _var(x, keep, weights=None, ddof=0, finish=np.positive):
    dtype, x, weights = _weighted(x, keep, weights)
    if x.shape[-1]:
        x = x - np.take_along_axis(x, weights.argmax(-1, keepdims=True), -1)
    total = weights.sum(-1)
    deviations = x - ((x * weights).sum(-1) / total)[:, None]
    squares = (weights * deviations**2).sum(-1)
    exact = finish(np.where(total > ddof, squares / (total - ddof), np.nan))
    return _within(exact, exact * (1e-10 if dtype == np.float64 else 1e-5), dtype)


def _logsumexp(x, keep, drift=0):
    dtype = _real(x.dtype)
    x = np.where(keep, x.astype(np.float64), -np.inf)
    largest = x.max(-1, initial=-np.inf)
    rest = np.log(np.exp(x - largest[:, None]).sum(-1, EXACT))
    exact = np.where(np.isfinite(largest), largest + rest, largest)
    error = 64 * _working(dtype).eps * (1 + abs(largest) + rest) + drift
    return _within(exact, error, dtype)


def _extremum(x, keep, name):
    picked = np.take_along_axis(x, _pick(name, x, keep, 1), -1)[:, 0]
    if x.dtype.kind != "f":
        return picked
    zero = x.dtype.type(0.0 if name == "max" else -0.0)
    has_zero = (keep & (x == 0) & (np.signbit(x) == np.signbit(zero))).any(-1)
    return np.where((picked == 0) & has_zero, zero, picked)


def _digits(x, keep):
    """The kept elements as digits in base 3, which shows any change in their order."""
    factors = np.where(keep, 3, 1)
    places = np.ones_like(factors)
    places[:, -2::-1] = np.cumprod(factors[:, :0:-1], -1)
    return np.sum(x * places, -1, where=keep)


_REDUCERS = {
    "any": lambda x, keep: np.any(x, -1, where=keep),
    "all": lambda x, keep: np.all(x, -1, where=keep),
    "sum": _sum,
    "prod": _prod,
    "mean": _mean,
    "var": _var,
    "std": lambda *args, **options: _var(*args, **options, finish=np.sqrt),
    "logsumexp": _logsumexp,
    "min": lambda x, keep: _extremum(x, keep, "min"),
    "max": lambda x, keep: _extremum(x, keep, "max"),
    "digits": _digits,
}
_SELECTORS = ("first", "last", "min", "max")


def _is_nan(x):
    return x != x


def _pick(selector, x, keep, n):
    """The positions of the best `n` of each row, padded with -1."""
    positions = np.broadcast_to(np.arange(x.shape[-1]), x.shape)
    if selector in ("first", "last"):
        keys = [positions if selector == "first" else -positions]
    else:
        key = np.where(_is_nan(x), np.zeros((), x.dtype), x)
        if x.dtype.kind in "mM":
            key = key.astype(np.int64)
        if selector == "max":
            key = -key if x.dtype.kind == "f" else ~key
        keys = [key, ~_is_nan(x)]
    order = np.lexsort([*keys, ~keep])[:, :n]
    picked = np.where(np.take_along_axis(keep, order, -1), order, -1)
    return np.pad(picked, [(0, 0), (0, n - picked.shape[-1])], constant_values=-1)


def _at(x, positions):
    """Position -1 gives 0, in rows of no elements too."""
    padding = np.zeros((len(x), 1), x.dtype)
    return np.take_along_axis(np.hstack([x, padding]), positions, -1)


class _Slices:
    """A space whose elements are regrouped into a row for each result."""

    def __init__(self, space, axis, keepdims):
        dims = range(len(space))
        reduced = np.lib.array_utils.normalize_axis_tuple(
            dims if axis is None else axis, len(space)
        )
        kept = [dim for dim in dims if dim not in reduced]
        self.space, self.order = space, kept + sorted(reduced)
        self.count = np.prod([space[dim] for dim in kept], dtype=int)
        self.length = np.prod([space[dim] for dim in reduced], dtype=int)
        self.shape = tuple(
            1 if dim in reduced else space[dim]
            for dim in dims
            if keepdims or dim in kept
        )

    def __call__(self, array):
        whole = np.broadcast_to(array, self.space).transpose(self.order)
        return whole.reshape(self.count, self.length)


@np.errstate(all="ignore")
def aggregate(
    name,
    x,
    *,
    axis=None,
    keepdims=False,
    n=None,
    pick=False,
    other=None,
    skip="both",
    where=True,
    weights=None,
    dtype=None,
    initial=None,
    min_count=0,
    fill=None,
    masks_empty=False,
    **options,
):
    """`agg.<name>(x, ...)`, reduced. With `pick`, `agg.where` of that and `other`."""
    name = name.removesuffix("_n")
    values = [to_value(value) for value in (x, weights) if value is not None]
    where = to_value(where)
    other = None if other is None else to_value(other)
    shapes = (np.shape(value.data) for value in (*values, where, other) if value)
    rows = _Slices(np.broadcast_shapes(*shapes), axis, keepdims)
    has_empty_value = initial is not None or name not in (*_SELECTORS, "digits")
    if rows.length == 0 and not has_empty_value and not n:
        raise ValueError("there are no elements, and no value for that case")

    missing = rows(fold(np.logical_or, (value.missing for value in values)))
    is_nan = rows(fold(np.logical_or, (_is_nan(value.data) for value in values)))
    selected = rows(np.not_equal(where.data, 0) & ~where.missing)
    keep = selected & ~missing & ~(is_nan & (skip in ("nan", "both")))
    skips_missing = skip in ("missing", "both")
    spoilt = (selected & missing & (not skips_missing)).any(-1, keepdims=True)
    vacant = keep.sum(-1, keepdims=True) < max(min_count, not has_empty_value)

    x = rows(values[0].data if dtype is None else cast(values[0].data, dtype))
    if name in ("count", "count_nonzero"):
        name, x = "sum", (x != 0) | (name == "count")
    if weights is not None:
        options["weights"] = rows(values[1].data)
    if initial is not None:
        initial = to_value(initial).data
        start = np.broadcast_to(initial, rows.shape).reshape(-1, 1)
        x = x.astype(np.result_type(x, initial))
        if name == "sum" or name == "prod":
            x = x.astype(_widened(x.dtype))
        x = np.hstack([start.astype(x.dtype), x])
        keep = np.hstack([np.ones_like(start, bool), keep])

    lost = np.False_
    if pick or n or name in ("first", "last"):
        result = positions = _pick(name, x, keep, n or 1)
        vacant = vacant | (positions < 0)
        if other or not pick:
            result = _at(rows(other.data) if other else x, positions)
        if other:
            lost = _at(rows(other.missing), positions)
    else:
        result = np.asarray(_REDUCERS[name](x, keep, **options))[..., None]
    if name in ("any", "all"):
        spoilt = spoilt & (result != (name == "any"))
    is_masked = any(value.is_masked for value in values)
    if masks_empty and is_masked and skips_missing:
        spoilt = spoilt | missing.all(-1, keepdims=True)

    shape = rows.shape + ((n,) if n else ())

    def shaped(array):
        return np.broadcast_to(array, (rows.count, n or 1)).reshape(shape)

    fill = _vacant_value(result.dtype, pick and not other) if fill is None else fill
    np.broadcast_to(to_value(fill).data, shape)  # It may not widen the result.
    bounds = [
        apply("where", shaped(vacant), fill, Value(shaped(bound), shaped(lost)))
        for bound in (result if result.ndim == 3 else [result])
    ]
    missing = np.asarray(bounds[0].missing | shaped(spoilt))
    highest = bounds[1].data if len(bounds) == 2 else None
    # A result has a mask if its options let it be missing, whether or not it is.
    may_be_vacant = n or min_count or not has_empty_value
    may_be_missing = (
        masks_empty
        or not skips_missing
        or (may_be_vacant and to_value(fill).missing.any())
        or (other and (other.is_masked or other.missing.any()))
    )
    return Value(bounds[0].data, missing, is_masked and bool(may_be_missing), highest)


def _vacant_value(dtype, is_position):
    if is_position:
        return -1
    if dtype.kind == "f":
        return float("nan")
    if dtype.kind in "mM":
        return np.array("NaT", dtype)
    return Value(np.zeros((), dtype), np.True_)


def reduction(name, x, **options):
    """`reduc.<name>(x, ...)`, for one of NumPy's names."""
    # Unlike an aggregate's, this `where` may not widen the space.
    np.broadcast_to(
        to_value(options.get("where", True)).data, np.shape(to_value(x).data)
    )
    plain = name.removeprefix("nan")
    options = {"skip": "missing" if name == plain else "both"} | options
    has_default = "initial" in options or "fill" in options or name == "count_nonzero"
    pick = plain.startswith("arg")
    result = aggregate(
        plain.removeprefix("arg"), x, pick=pick, masks_empty=not has_default, **options
    )
    if name.startswith("nanarg") and (result.data == -1).any():
        raise ValueError("a slice has no element to pick")
    return result


def settled(expected, actual):
    """`expected`, with the rounding that `actual` chose, for later steps to read."""
    data = np.asarray(np.ma.getdata(actual)).astype(expected.data.dtype)
    return replace(expected, data=data, highest=None)
