"""Writes random walks to Parquet files, and shades them on a Dask cluster.

Each pixel is coloured by the last step that fell in it. With a file name as its
argument it saves the picture, for which it needs Pillow.
"""

import sys
import tempfile
from pathlib import Path

import dask.dataframe as dd
import datashader as ds
import numpy as np
import pandas as pd
import reduc
from distributed import Client, LocalCluster, progress
from reduc import agg


def write_walks(folder, files=16, rows=500_000):
    for index in range(files):
        steps = np.random.default_rng(index).normal(size=(2, rows)).astype(np.float32)
        x, y = steps.cumsum(axis=1)
        walk = pd.DataFrame({"x": x, "y": y, "step": np.arange(rows), "note": "unread"})
        walk.to_parquet(Path(folder, f"walk-{index:04}.parquet"))


def draw(folder):
    frame = dd.read_parquet(folder)
    reducers = {"visits": agg.count(), "step": agg.last("step", fill=np.nan)}
    # The pass for the ranges runs here, since the pixels' coordinates need them.
    pixels = reduc.points(
        "x", "y", reducers, data=frame, width=480, height=320, labelled=True
    )

    pixels = pixels.persist()
    progress(pixels)
    pixels = pixels.compute()

    assert pixels.visits.sum() == len(frame)
    assert (pixels.step.notnull() == (pixels.visits > 0)).all()
    return ds.tf.shade(pixels.step, cmap=["#9ec5f4", "#0d366b"], how="linear")


if __name__ == "__main__":
    # For a real cluster: Client("tcp://scheduler:8786"), and a folder that it can read.
    client = Client(LocalCluster(dashboard_address=None))
    with client, tempfile.TemporaryDirectory() as folder:
        write_walks(folder)
        image = draw(folder)
    for path in sys.argv[1:]:
        ds.tf.set_background(image, "white").to_pil().quantize(64).save(path)
