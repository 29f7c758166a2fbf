"""The hard cases of the BridgeGAN paper's §4.5, among the test streets."""

from collections.abc import Sequence

import numpy as np

from viewsmith.evaluation.vehicles.counting import blobs
from viewsmith.geometry import GroundGrid, Mask

LANE_HALF_WIDTH_M, RIGHT_AHEAD_M = 0.5, 12.0
CURVE_RADIUS_M = 120.0
MANY = 4


def hard_cases(vehicles: Sequence[Mask], curvatures: Sequence[float], grid: GroundGrid) -> dict[str, list[int]]:
    """Return the samples of each case that has any. The first is its example, and if possible no other case's.

    Masks or curvatures that are not known are left empty.
    """
    right, ahead = np.moveaxis(grid.centres(), -1, 0)
    in_front = (abs(right) <= LANE_HALF_WIDTH_M) & (ahead <= RIGHT_AHEAD_M)
    members = {
        "A car right ahead": [(mask & in_front).any() for mask in vehicles],
        "A curve": [abs(curvature) >= 1 / CURVE_RADIUS_M for curvature in curvatures],
        "Many cars": [len(blobs(mask, grid)) >= MANY for mask in vehicles],
        "No cars": [not mask.any() for mask in vehicles],
    }
    cases: dict[str, list[int]] = {}
    for case, chosen in members.items():
        examples = {numbers[0] for numbers in cases.values()}
        if any(chosen):
            cases[case] = sorted(np.flatnonzero(chosen).tolist(), key=examples.__contains__)
    return cases
