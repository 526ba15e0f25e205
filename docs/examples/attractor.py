"""Shades a Clifford attractor, coloured by the quadrant that each point jumped from.

With a file name as its argument it saves the picture, for which it needs Pillow.
"""

import sys

import datashader as ds
import numpy as np
import pandas as pd
from reduc.datashader import Canvas

COLOURS = {"SW": "#2a78d6", "SE": "#1baf7a", "NW": "#eda100", "NE": "#e34948"}


def orbits(count=20_000, steps=100, settling=20):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, count)).astype(np.float32)
    visits = []
    for _ in range(settling + steps):
        quadrant = (x > 0) + 2 * (y > 0)
        x, y = (
            np.sin(-1.4 * y) + np.cos(-1.4 * x),
            np.sin(1.6 * x) + 0.7 * np.cos(1.6 * y),
        )
        visits.append((x, y, quadrant))
    x, y, quadrant = map(np.concatenate, zip(*visits[settling:]))
    origin = pd.Categorical.from_codes(quadrant, list(COLOURS))
    return pd.DataFrame({"x": x, "y": y, "origin": origin})


def draw():
    frame = orbits()
    counts = Canvas(plot_width=480, plot_height=320).points(
        frame, "x", "y", ds.by("origin")
    )

    totals = counts.sum(["x", "y"]).to_series()
    assert totals.to_dict() == frame.origin.value_counts().to_dict()
    assert counts.x_range == (frame.x.min(), frame.x.max())

    image = ds.tf.shade(counts, color_key=COLOURS)
    assert ((image.values >> 24 > 0) == counts.any("origin")).all()
    return image


if __name__ == "__main__":
    image = draw()
    for path in sys.argv[1:]:
        ds.tf.set_background(image, "white").to_pil().quantize(64).save(path)
