"""Marked vehicles against true ones."""

from typing import NamedTuple

import cv2
import numpy as np

from viewsmith.geometry import GroundGrid, Mask

SMALLEST_M2 = 2.0
REACH_M = 1.5


class Counts(NamedTuple):
    vehicles: int
    found: int
    """True vehicles with a marked one within reach."""
    invented: int
    """Marked vehicles with no part of a true one within reach."""


def blobs(mask: Mask, grid: GroundGrid) -> list[Mask]:
    """Return the connected parts that are large enough to be vehicles."""
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA] * grid.resolution_m**2
    return [labels == label for label in range(1, count) if areas[label] >= SMALLEST_M2]


def count_vehicles(marked: Mask, true: Mask, in_view: Mask, grid: GroundGrid) -> Counts:
    """A true vehicle just out of view excuses a mark, but need not be found."""

    def around(mask: Mask) -> Mask:
        return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) * grid.resolution_m <= REACH_M

    marks, vehicles = blobs(marked & in_view, grid), blobs(true & in_view, grid)
    near_mark, near_truth = around(np.logical_or.reduce([np.zeros_like(true), *marks])), around(true)
    return Counts(
        vehicles=len(vehicles),
        found=sum(bool((vehicle & near_mark).any()) for vehicle in vehicles),
        invented=sum(not (mark & near_truth).any() for mark in marks),
    )
