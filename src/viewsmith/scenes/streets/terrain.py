"""The lie of the land. The camera's lane, 4 to 20 m ahead, is the plane z = 0, so it is gravity that leans."""

import math
from dataclasses import dataclass

import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.scene import ACROSS_M, AHEAD_M
from viewsmith.scenes.seeds import Rng, pick
from viewsmith.scenes.solids import turn
from viewsmith.scenes.streets.road import Road, Side

GRADE_KNOT_M = 15.0


@dataclass(frozen=True)
class Terrain:
    relief: Array
    """As a GroundPaint takes it."""
    plumb: Array
    """The rotation of whatever stands upright."""

    def height(self, across: float, ahead: float) -> float:
        return float(np.interp(across, ACROSS_M, self.relief[0]) + self.grade(ahead))

    def grade(self, ahead: Array | float) -> Array:
        """The part of the height that the road itself shares."""
        return np.asarray(np.interp(ahead, AHEAD_M, self.relief[1]))

    def lie(self, across: float, ahead: float) -> Array:
        """The rotation of whatever rests on wheels."""
        sideways, onward = (
            (self.height(across + x, ahead + y) - self.height(across - x, ahead - y)) / (2 * (x + y))
            for x, y in ((0.8, 0), (0, 1.5))
        )
        return turn(1, -math.atan(sideways)) @ turn(0, math.atan(onward))


def plan_terrain(rng: Rng, road: Road) -> Terrain:
    left, right = (side.kerb for side in road.sides)
    paved = ACROSS_M.clip(left, right)
    crown = (left + right) / 2 + rng.normal(0, 0.5)
    profile = paved * rng.normal(0, 0.012) - np.hypot(paved - crown, 1) * pick(rng, [0, rng.uniform(0.008, 0.025)])
    for side in road.sides:
        profile += _beyond_kerb(rng, side, gentle=bool(road.junction) or road.setting in ("town", "car park"))
    knots = np.arange(-rng.uniform(0, GRADE_KNOT_M), AHEAD_M[-1] + GRADE_KNOT_M, GRADE_KNOT_M)
    slopes = np.cumsum(rng.normal(0, pick(rng, [0.002, 0.004, 0.007, 0.014]), len(knots)))
    grade = np.cumsum(np.interp(AHEAD_M, knots, slopes)) * AHEAD_M[1]

    camber, grade_line = (
        np.polyfit(places[lane], heights[lane], 1)
        for places, heights, lane in ((ACROSS_M, profile, abs(ACROSS_M) < 2), (AHEAD_M, grade, abs(AHEAD_M - 12) < 8))
    )
    relief = np.stack([profile - np.polyval(camber, ACROSS_M), grade - np.polyval(grade_line, AHEAD_M)])
    return Terrain(relief, turn(1, camber[0]) @ turn(0, rng.normal(0, 0.015)))


def _beyond_kerb(rng: Rng, side: Side, *, gentle: bool) -> Array:
    """A raised pavement, then a level verge, a ditch, a cutting or an embankment."""
    out = (ACROSS_M - side.kerb) * side.sign
    kerb = rng.uniform(0.04, 0.16) if side.pavement else rng.uniform(-0.08, 0.08)
    edges = side.pavement + np.cumsum(rng.uniform((0.3, 1.5, 2, 30), (3, 5, 10, 40)))
    steepness = pick(rng, [0.01, 0.03] if gentle else [0.01, 0.04, 0.1, 0.25])
    rises = np.cumsum(np.diff(edges) * rng.normal(0, (steepness, steepness, steepness / 5)).clip(-0.5, 0.5))
    return np.interp(out, [0, 0.1, *edges], [0, kerb, kerb, *kerb + rises])
