"""Pictures to check a calibration by."""

import math
from dataclasses import replace

import cv2
import numpy as np

from viewsmith.geometry import Array, GroundGrid, Lens, Mask, RoadCamera
from viewsmith.geometry.warp import Warp

GRID_COLOUR, HORIZON_COLOUR, LABEL_COLOUR = (0, 255, 120), (255, 60, 60), (255, 255, 255)
POINTS_PER_LINE = 2000
MOST_LINES = 10
SUBPIXEL_BITS = 4


def draw_ground(picture: Array, camera: RoadCamera, grid: GroundGrid) -> Array:
    """Return a copy with the horizon and a labelled metre grid, both bent as the lens bends them."""
    canvas, size = picture.copy(), max(picture.shape[1] / 1280, 0.6)
    turn = np.linspace(-np.pi, np.pi, POINTS_PER_LINE)
    horizon = np.stack([np.sin(turn), np.cos(turn), np.zeros_like(turn)], axis=-1) + camera.posed.position
    _draw_line(canvas, *camera.posed.project(horizon), HORIZON_COLOUR, size)

    left, right, near, far = -grid.side_m, grid.side_m, grid.near_m, grid.far_m
    lines = [(f"{y:g} m", (0, y), (left, y), (right, y)) for y in _ticks(near, far)]
    lines += [(f"{x:g}", (x, near), (x, near), (x, far)) for x in _ticks(left, right)]
    labels = []
    for text, anchor, start, end in lines:
        ground = np.linspace(start, end, POINTS_PER_LINE)
        pixels, seen = camera.ground_to_picture(ground)
        _draw_line(canvas, pixels, seen, GRID_COLOUR, size)
        if seen.any():
            labels.append((text, pixels[seen][np.linalg.norm(ground[seen] - anchor, axis=1).argmin()]))
    _draw_labels(canvas, labels, size)
    return canvas


def undistort(picture: Array, lens: Lens) -> Array:
    """Straight edges come out straight if the lens is right."""
    return Warp(*lens.project(replace(lens, model="pinhole", distortion=()).pixel_rays()))(picture)


def _ticks(low: float, high: float) -> Array:
    least = (high - low) / MOST_LINES
    step = min(size for size in 10.0 ** math.floor(math.log10(least)) * np.array([1, 2, 5, 10]) if size >= least)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step


def _draw_line(canvas: Array, pixels: Array, seen: Mask, colour: tuple[int, int, int], size: float) -> None:
    runs = np.split(np.arange(len(seen)), np.flatnonzero(np.diff(seen)) + 1)
    pieces = [((pixels[run] - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32) for run in runs if seen[run[0]]]
    cv2.polylines(canvas, pieces, False, colour, round(size), cv2.LINE_AA, SUBPIXEL_BITS)


def _draw_labels(canvas: Array, labels: list[tuple[str, Array]], size: float) -> None:
    """A label that would cover an earlier one is left out."""
    font, scale, taken = cv2.FONT_HERSHEY_SIMPLEX, 0.55 * size, np.zeros(canvas.shape[:2], bool)
    for text, pixel in labels:
        (width, height), _ = cv2.getTextSize(text, font, scale, 1)
        box = np.array([width + 4, height + 4])
        left, top = np.maximum(np.minimum(pixel - box / 2, canvas.shape[1::-1] - box), 0).astype(int).tolist()
        window = np.s_[top : top + box[1], left : left + box[0]]
        if not taken[window].any():
            taken[window] = True
            canvas[window] //= 3
            cv2.putText(canvas, text, (left + 2, top + height + 1), font, scale, LABEL_COLOUR, 1, cv2.LINE_AA)
