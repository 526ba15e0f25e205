"""datashader's `Canvas`, with `points` running on reduc.

>>> import datashader as ds, pandas as pd
>>> frame = pd.DataFrame({"x": [0.0, 0.2, 3.0], "y": [0, 0, 1], "v": [1, 2, 7]})
>>> canvas = reduc.datashader.Canvas(plot_width=3, plot_height=2)
>>> canvas.points(frame, "x", "y", ds.mean("v")).values
array([[1.5, nan, nan],
       [nan, nan, 7. ]])
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._datashader_canvas import Canvas, install, uninstall

__all__ = ["Canvas", "install", "uninstall"]


# datashader is optional, and slow to import. Were this on the package instead, it would
# slow down finding each of its functions.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _datashader_canvas

    return getattr(_datashader_canvas, name)
