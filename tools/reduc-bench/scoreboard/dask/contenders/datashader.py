from typing import Any

import datashader

from ...bins.cases import BinnedCase, Canvas
from ...contenders import Contender
from ...contenders.datashader import points

VERSION: str = datashader.__version__


def into_bins(case: BinnedCase, operands: dict[str, Any]) -> list[Contender]:
    assert isinstance(case.bins, Canvas)
    return [points(case, case.bins, operands["frame"], datashader.Canvas)]
