"""A scene as the ray caster takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.solids import Solids, joined

Vector = tuple[float, float, float]
GROUP = np.dtype([("low", "f8", 3), ("high", "f8", 3), ("start", "i8"), ("stop", "i8")])
GROUND_LEVELS = 8
RELIEF_POINTS, ACROSS_STEP_M, AHEAD_STEP_M = 1025, 0.1, 0.25
ACROSS_M = (np.arange(RELIEF_POINTS) - RELIEF_POINTS // 2) * ACROSS_STEP_M
AHEAD_M = np.arange(RELIEF_POINTS) * AHEAD_STEP_M


def vector(values: Sequence[float] | Array) -> Vector:
    x, y, z = map(float, values)
    return x, y, z


class Lighting(NamedTuple):
    """One light that casts shadows (the sun is a very distant one), light from the sky, and the sky itself."""

    position: Vector
    colour: Vector
    ambient: Vector
    horizon: Vector
    zenith: Vector
    reach: float = 1e12
    """The light fades over this distance from the point under it."""
    headlight: float = 0.0
    clouds: float = 0.0
    cloud_pattern: int = 0
    visibility: float = 1e12


class GroundPaint(NamedTuple):
    """A map laid on the scene's first thing, along a circular arc from the origin. It repeats lengthways."""

    levels: Array
    """RGB and graininess, stacked with copies of half, a quarter ... the rows for grazing rays."""
    rows: int
    texel_across_m: float
    texel_along_m: float
    curvature: float
    """Positive bends right."""
    heading: float
    """Of the arc at the origin, in radians left of +y."""
    relief: Array = np.zeros((2, 0))
    """Heights at ACROSS_M from the arc, and at AHEAD_M along +y, which add up. If given, they stand in for the
    first thing's shape, and that must lie below them."""

    @classmethod
    def from_map(cls, rgba: Array, across_m: float, along_m: float, curvature: float, heading: float) -> GroundPaint:
        levels = [rgba]
        while len(levels) < GROUND_LEVELS:
            levels.append(cv2.addWeighted(levels[-1][::2], 0.5, levels[-1][1::2], 0.5, 0))
        return cls(np.concatenate(levels), len(rgba), across_m, along_m, float(curvature), float(heading))


NO_PAINT = GroundPaint(np.zeros((1, 1, 4), np.uint8), 0, 1.0, 1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Scene:
    solids: Solids
    groups: Array
    """One GROUP for each thing: its bounds and its run of solids."""
    lighting: Lighting
    paint: GroundPaint

    @classmethod
    def of(cls, things: Sequence[Solids], lighting: Lighting, paint: GroundPaint = NO_PAINT) -> Scene:
        solids = joined(things)
        world_from_unit = np.linalg.inv(solids["unit_from_world"][:, :, :3])
        centres = -(world_from_unit @ solids["unit_from_world"][:, :, 3:])[..., 0]
        extents = abs(world_from_unit).sum(axis=2) + 1e-9
        solids["low"], solids["high"] = centres - extents, centres + extents
        groups = np.zeros(len(things), GROUP)
        groups["stop"] = np.cumsum([len(thing) for thing in things])
        groups["start"][1:] = groups["stop"][:-1]
        groups["low"] = np.minimum.reduceat(solids["low"], groups["start"])
        groups["high"] = np.maximum.reduceat(solids["high"], groups["start"])
        return cls(solids, groups, lighting, paint)

    @property
    def thing_of_solid(self) -> Array:
        return np.repeat(np.arange(len(self.groups)), self.groups["stop"] - self.groups["start"])
