"""datashader on Dask's threads, with a persisted partition for each core.

More partitions would only add canvases to merge.
"""

import dask
import dask.dataframe
import datashader

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Canvas
from . import CORES, Contender
from .datashader import points
from .pandas import make_frame

VERSION: str = dask.__version__


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    if not isinstance(case.bins, Canvas):
        return []
    frame = dask.dataframe.from_pandas(make_frame(case, buffers), CORES).persist()
    return [points(case, case.bins, frame, datashader.Canvas)]
