"""Top views as people look at them."""

import math
from dataclasses import replace

import cv2
import numpy as np

from viewsmith.bird.result import Layer, TopView
from viewsmith.geometry import Array, GroundGrid

FONT, WHITE = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)
HATCH_SPACING = 6
SMALLEST_PANEL, LARGEST_PANEL = 320, 1080


def side_by_side(source: Array, view: TopView) -> Array:
    """The source, then the top view at the same height, with range marks and a scale bar."""
    height = min(max(len(source), SMALLEST_PANEL), LARGEST_PANEL)
    top = at_height(view.picture, height)
    _draw_scale(top, view.grid)
    return np.hstack([at_height(source, height), top])


def marked(view: TopView) -> TopView:
    """Hatch all that was generated and not seen."""
    rows, columns = np.indices(view.layers.shape)
    hatch = ((view.layers > Layer.SEEN_GROUND) & ((rows + columns) % HATCH_SPACING == 0))[..., None]
    return replace(view, picture=np.where(hatch, view.picture // 2 + 128, view.picture))


def at_height(picture: Array, height: int) -> Array:
    size = max(round(picture.shape[1] * height / len(picture)), 1), height
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if height <= len(picture) else cv2.INTER_CUBIC)


def _round_length(most: float) -> float:
    """The longest of 1, 2, 5, 10, 20 ... that is within `most`."""
    decade = 10 ** math.floor(math.log10(most))
    return max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.0001)


def _draw_scale(top: Array, grid: GroundGrid) -> None:
    height, width = top.shape[:2]
    pixels_per_m, size = height / (grid.rows * grid.resolution_m), max(height / 1100, 0.35)
    margin = round(22 * size)

    def mark(left: int, right: int, row: int, metres: float) -> None:
        cv2.line(top, (left, row), (right, row), (0, 0, 0), 3)
        cv2.line(top, (left, row), (right, row), WHITE, 1)
        for colour, shift in ((0, 0, 0), 1), (WHITE, 0):
            cv2.putText(top, f"{metres:g} m", (left + 3 + shift, row - 5 + shift), FONT, size, colour, 1, cv2.LINE_AA)

    step = _round_length((grid.far_m - grid.near_m) / 4)
    for ahead in np.arange(math.ceil(grid.near_m / step), grid.far_m / step) * step:
        if margin < (row := round((grid.far_m - ahead) * pixels_per_m)) < height:
            mark(0, 2 * margin, row, ahead)
    bar = _round_length(grid.side_m * 0.6)
    mark(width - margin - round(bar * pixels_per_m), width - margin, height - margin, bar)
