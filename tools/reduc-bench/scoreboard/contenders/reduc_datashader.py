"""reduc behind datashader's interface. It is shown, but it is no peer."""

import reduc
import reduc.datashader

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Canvas
from . import Contender
from .datashader import points
from .pandas import make_frame

VERSION: str = reduc.__version__


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    if not isinstance(case.bins, Canvas):
        return []
    return [points(case, case.bins, make_frame(case, buffers), reduc.datashader.Canvas)]
