from importlib.metadata import version
from typing import Any

import dask.array as da

from ...contenders import Contender, eager, spell
from ...dims.cases import IFELSE, MASKED, NAN_FORMS, PLAIN, Case

VERSION = version("dask")

_SPELLINGS = {
    **{name: ["da.{operation}(x, {axis})"] for name in PLAIN + NAN_FORMS},
    **{name: ["da.{reducer}(x, {axis})"] for name in MASKED},
    **{name: ["da.where(c, x, y)"] for name in IFELSE},
}


def over_dims(case: Case, operands: dict[str, Any]) -> list[Contender]:
    names = {"da": da, **operands}
    return [eager(spelling, names) for spelling in spell(_SPELLINGS, case)]
