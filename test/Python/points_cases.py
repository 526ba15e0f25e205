"""A small table, and what datashader makes of it."""

import json
from pathlib import Path

import numpy as np
import reduc
from numpy.testing import assert_allclose, assert_array_equal
from random_bins import make_reducer

_RECORDED = json.loads((Path(__file__).parent / "Inputs" / "points.json").read_text())
CASES = {case["name"]: case for case in _RECORDED["cases"]}
_CANVAS = {
    key: _RECORDED["canvas"][key] for key in ("width", "height", "x_range", "y_range")
}


def _table(spacing):
    """Its columns, with rows that miss the canvas between the real ones."""
    columns = {}
    for name in ("x", "y", "value", "other", "cat_code"):
        real = np.array(_RECORDED["table"][name], int if name == "cat_code" else float)
        columns[name] = np.full(len(real) * spacing, 99, real.dtype)
        columns[name][::spacing] = real
    return columns


def _reducer_of(spec, columns):
    operands = [columns["value"]] if spec["column"] or spec["op"] == "any" else []
    options = {"pick": "where" in spec, "other": columns.get(spec.get("where"))}
    if "n" in spec:
        options["n"] = spec["n"]
    if "by" in spec:
        options["by"] = [(columns["cat_code"], len(_RECORDED["categories"]))]
    return make_reducer(spec["op"], *operands, **options)


def check_case(name, spacing, put=np.asanyarray, get=np.asanyarray):
    """`put` makes an operand of a column, and `get` an ndarray of the result."""
    case, columns = CASES[name], _table(spacing)
    spec = case["spec"]
    expected = np.array(case["expected"], case["dtype"].replace("uint32", "int64"))
    if spec["op"] == "sum":
        expected = np.nan_to_num(expected)
    if spec.get("where") == "row":
        expected = np.where(expected < 0, -1, expected * spacing)
    # Where datashader asks whether there is a value, reduc asks whether one is true.
    if spec["op"] == "any":
        columns["value"] = ~np.isnan(columns["value"]) | (spec["column"] is None)

    columns = {key: put(column) for key, column in columns.items()}
    reducer = _reducer_of(spec, columns)
    actual = get(reduc.points(columns["x"], columns["y"], reducer, **_CANVAS))
    if spec["op"] in ("mean", "var", "std"):
        assert_allclose(actual, expected, rtol=1e-13, strict=True)
    else:
        assert_array_equal(actual, expected, strict=True)
