"""Each row of docs/numpy.md holds, of NumPy and of reduc."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reduc

PAGE = Path(__file__).parents[2] / "docs" / "numpy.md"
ROWS = re.findall(r"(?m)^\|.*\| `(.+)` \| `(.+)` \| `(.+)` \|$", PAGE.read_text())


def evaluate(source, library):
    """Names are NumPy's, but for those that `library` has."""
    names = vars(np) | vars(np.exceptions) | {"pd": pd}
    if library is reduc:
        names |= {name: getattr(reduc, name) for name in reduc.__all__}
    return eval(source, names)


def outcome(example, library):
    try:
        return evaluate(example, library)
    except Exception as error:
        return type(error)


def identity(value):
    """Tells NaN, the zeros and the types apart, as equality would not."""
    return type(value), repr(value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("example", "numpy_gives", "reduc_gives"), ROWS)
def test_row(example, numpy_gives, reduc_gives):
    assert numpy_gives != reduc_gives
    assert identity(outcome(example, reduc)) == identity(evaluate(reduc_gives, np))
    with warnings.catch_warnings(action="error" if "Warn" in numpy_gives else "ignore"):
        assert identity(outcome(example, np)) == identity(evaluate(numpy_gives, np))


def test_every_row_is_read():
    rows = re.findall(r"(?m)^\| (?!\*\*|In reduc)", PAGE.read_text())
    assert len(ROWS) == len(rows) > 0
