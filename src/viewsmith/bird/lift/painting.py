"""Paints what the camera does not see: hidden ground, and vehicles from above."""

import cv2
import numpy as np

from viewsmith.bird.lift.network import SPRITE_KINDS
from viewsmith.bird.lift.vehicles import Sighting
from viewsmith.geometry import Array, GroundGrid, Mask
from viewsmith.geometry.warp import Window

FILL_CELLS = 80
"""Hidden ground is worked out on this many cells along the grid."""
FILL_REACHES = (1, 9), (1, 31), (5, 61), (25, 121)
"""In those cells. They are long and narrow because roads, lanes and verges run ahead."""
NEARER_COUNTS = 25
NO_GROUND = 90.0


def hidden_ground(flat: Array, seen: Mask) -> Array:
    """Return the ground's colours carried on from where it is seen."""
    rows = min(FILL_CELLS, len(seen))
    size = max(round(rows * seen.shape[1] / len(seen)), 1), rows
    known = cv2.resize(
        np.dstack([cv2.copyTo(flat, seen.view(np.uint8)), seen.view(np.uint8) * np.uint8(255)]),
        size,
        interpolation=cv2.INTER_AREA,
    )
    known = known.astype(np.float32)
    total = known.mean(axis=(0, 1)) + np.array([NO_GROUND] * 3 + [255], np.float32) * 1e-4
    for reach in reversed(FILL_REACHES):
        total = total / NEARER_COUNTS + cv2.blur(cv2.blur(known, reach), reach)
    return cv2.resize((255 * total[..., :3] / total[..., 3:]).clip(0, 255).astype(np.uint8), seen.shape[::-1])


def _kind(sighting: Sighting) -> str:
    length, height = sighting.footprint.length_m, sighting.height_m
    if height > 2.6:
        return "bus" if length > 9 else "lorry"
    return "van" if height > 1.9 else "suv" if height > 1.62 else "saloon" if length > 4.3 else "hatchback"


def vehicle_patch(grid: GroundGrid, sprites: Array, sighting: Sighting) -> tuple[Window, Array] | None:
    """Return a vehicle of its kind, stretched to its footprint and in its colour, as premultiplied RGBA."""
    footprint, sprite = sighting.footprint, sprites[SPRITE_KINDS.index(_kind(sighting))]
    corners = grid.to_pixels(footprint.corners())
    low = np.floor(corners.min(axis=0)).clip(0).astype(int)
    high = np.minimum(np.ceil(corners.max(axis=0)), (grid.columns, grid.rows)).astype(int)
    if (high <= low).any():
        return None
    coloured: Array = np.dstack([255 * sprite[..., :3] + sprite[..., 3:6] * sighting.colour, sprite[..., 6]]).astype(
        np.float32
    )
    width, length = np.clip(
        np.array([footprint.width_m, footprint.length_m]) * 1.4 / grid.resolution_m, 1, sprite.shape[1::-1]
    ).astype(int)
    coloured = cv2.resize(coloured, (width, length), interpolation=cv2.INTER_AREA)
    back_and_nose = np.array([(0, length), (width, length), (width, 0)], np.float32) - 0.5
    placing = cv2.getAffineTransform(back_and_nose, (corners[:3] - low - 0.5).astype(np.float32))
    return np.s_[low[1] : high[1], low[0] : high[0]], cv2.warpAffine(coloured, placing, (high - low).tolist())
