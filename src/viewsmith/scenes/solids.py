"""What scenes are made of: convex solids, each a unit shape that is stretched, placed and cut by slabs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.patterns import PLAIN

Triple = Sequence[float] | Array
Cut = tuple[Triple, float, float]
"""Keeps the points p of the unit shape with low <= normal · p <= high."""
MAX_CUTS = 10


class Shape(IntEnum):
    """Each fills the cube from -1 to 1. Cylinders and cones stand along z, and a cone points up."""

    BOX = 0
    SPHERE = 1
    CYLINDER = 2
    CONE = 3
    PEBBLE = 4
    """This and the next two are superellipsoids, from nearly a sphere to nearly a box."""
    CUSHION = 5
    SOAP = 6


@dataclass(frozen=True)
class Material:
    colour: Triple
    second_colour: Triple = (0, 0, 0)
    pattern: int = PLAIN
    pattern_size: float = 1.0
    gloss: float = 0.0
    glow: float = 0.0
    holes: float = 0.0
    """Rays pass through where the pattern is below this, as in foliage and fences."""
    bulge: float = 0.0
    """Bends the normals outwards, so that flat faces shade like curved panels."""
    takes_paint: bool = False
    """Its colour is multiplied by the paint given to `placed`."""


SOLID = np.dtype(
    [
        ("low", "f8", 3),
        ("high", "f8", 3),
        ("shape", "i8"),
        ("cut_count", "i8"),
        ("unit_from_world", "f8", (3, 4)),
        ("half_size", "f8", 3),
        ("colour", "f8", 3),
        ("second_colour", "f8", 3),
        ("pattern", "i8"),
        ("pattern_size", "f8"),
        ("gloss", "f8"),
        ("glow", "f8"),
        ("holes", "f8"),
        ("bulge", "f8"),
        ("takes_paint", "i8"),
        ("cuts", "f8", (MAX_CUTS, 5)),
    ]
)
Solids = Array
"""An array of SOLID."""


def turn(axis: int, angle: float) -> Array:
    """Return the rotation about x, y or z."""
    rotation, a, b = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    rotation[a, a] = rotation[b, b] = math.cos(angle)
    rotation[b, a] = math.sin(angle)
    rotation[a, b] = -rotation[b, a]
    return rotation


def solid(
    shape: Shape,
    centre: Triple,
    size: Triple,
    material: Material,
    rotation: Array | None = None,
    cuts: Sequence[Cut] = (),
) -> Solids:
    half_size = np.divide(size, 2)
    linear = (np.eye(3) if rotation is None else rotation.T) / half_size[:, None]
    unit_from_world = np.concatenate([linear, -(linear @ np.asarray(centre))[:, None]], axis=1)
    slabs = np.zeros((MAX_CUTS, 5))
    for slab, (normal, low, high) in zip(slabs, cuts, strict=False):
        slab[:] = *normal, low, high
    return np.array([(0, 0, shape, len(cuts), unit_from_world, half_size, *vars(material).values(), slabs)], SOLID)


def block(
    x: Sequence[float], y: Sequence[float], z: Sequence[float], material: Material, cuts: Sequence[Cut] = ()
) -> Solids:
    """An upright box between the given bounds."""
    spans = x, y, z
    return solid(Shape.BOX, [(a + b) / 2 for a, b in spans], [abs(b - a) for a, b in spans], material, cuts=cuts)


def rod(start: Triple, end: Triple, radius: float, material: Material) -> Solids:
    x, y, z = axis = np.subtract(end, start)
    rotation = turn(2, math.atan2(y, x)) @ turn(1, math.atan2(math.hypot(x, y), z))
    return solid(Shape.CYLINDER, start + axis / 2, (2 * radius, 2 * radius, math.hypot(x, y, z)), material, rotation)


def joined(parts: Sequence[Solids]) -> Solids:
    # As bytes, since NumPy compares the fields of structured arrays one by one.
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), SOLID)


def stretched(solids: Solids, factors: Array) -> Solids:
    """Stretch along x, y and z about the origin."""
    result = joined([solids])
    result["unit_from_world"][:, :, :3] /= factors
    return result


def placed(
    solids: Solids, position: Triple, rotation: Array, scale: float = 1.0, paint: Triple | None = None
) -> Solids:
    moved = joined([solids])
    linear = solids["unit_from_world"][:, :, :3] @ (rotation.T / scale)
    moved["unit_from_world"][:, :, :3] = linear
    moved["unit_from_world"][:, :, 3] -= linear @ np.asarray(position)
    moved["half_size"] *= scale
    if paint is not None:
        moved["colour"][moved["takes_paint"] > 0] *= paint
    return moved
