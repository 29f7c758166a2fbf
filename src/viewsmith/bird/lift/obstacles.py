"""Where upright things stand on the grid."""

import cv2
import numpy as np

from viewsmith.bird.lift.frames import CELL, FOCAL
from viewsmith.geometry import Array, GroundGrid, Mask

LOWEST_M, HIGHEST_M = 0.2, 2.2
BIN_M, SPREAD_M = 0.2, 0.22
LEAST_COVER = 0.1
"""Square metres of upright surface for each square metre of ground."""
MOST_DOUBT, SAME_SURFACE = 0.25, 0.15
SPLIT = 3


def lift_obstacles(
    grid: GroundGrid,
    height_m: float,
    angles: Array,
    upright: Array,
    log_range: Array,
    doubt: Array,
    colour: Array,
) -> tuple[Mask, Array]:
    """Drop each upright cell of the panorama onto the ground at its range. Return where, and in what colour."""
    solid = (upright > 0.5) & (doubt < np.log(MOST_DOUBT))
    # A wall seen at a glance is metres further at each cell, so points are added between neighbours.
    step = np.diff(log_range, axis=1, append=log_range[:, -1:])
    step = np.where(np.roll(solid, -1, axis=1) & (abs(step) < SAME_SURFACE), step, 0)
    shares = np.arange(SPLIT, dtype=np.float32) / SPLIT
    ranges = np.exp(log_range[solid][:, None] + step[solid][:, None] * shares)
    bearings = angles[solid][:, :1] + shares * (CELL / FOCAL)
    heights = height_m - angles[solid][:, 1:] * ranges

    factor = max(BIN_M / grid.resolution_m, 1)
    columns, rows = max(round(grid.columns / factor), 1), max(round(grid.rows / factor), 1)
    pixels = grid.to_pixels(np.stack([ranges * np.sin(bearings), ranges * np.cos(bearings)], axis=-1))
    bins = np.floor(pixels * (columns / grid.columns, rows / grid.rows)).astype(int)
    kept = (heights > LOWEST_M) & (heights < HIGHEST_M) & ((bins >= 0) & (bins < (columns, rows))).all(axis=-1)
    bin_m = factor * grid.resolution_m
    cover, numbers = (ranges[kept] * (CELL / FOCAL / bin_m)) ** 2 / SPLIT, bins[kept] @ (1, columns)
    colours = colour[solid][np.nonzero(kept)[0]]
    sums: Array = np.stack(
        [np.bincount(numbers, cover * values, rows * columns) for values in (*colours.T, 1)], axis=-1
    )
    sums = cv2.GaussianBlur(sums.reshape(rows, columns, 4).astype(np.float32), (0, 0), SPREAD_M / bin_m)
    size = grid.columns, grid.rows
    return cv2.resize(sums[..., 3], size) > LEAST_COVER, cv2.resize(
        (sums[..., :3] / (sums[..., 3:] + 1e-6)).astype(np.uint8), size
    )
