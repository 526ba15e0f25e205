from typing import Any

from ...bins.cases import BinnedCase, Canvas
from ...contenders import Contender
from ...contenders.reduc import on_operands as over_dims

__all__ = ["into_bins", "over_dims"]


def into_bins(case: BinnedCase, operands: dict[str, Any]) -> list[Contender]:
    import reduc.datashader  # Arrays do without datashader.

    from ...contenders.datashader import points

    assert isinstance(case.bins, Canvas)
    return [points(case, case.bins, operands["frame"], reduc.datashader.Canvas)]
