"""Compiled look-ups of patterns and ground paint, filtered to a pixel's footprint."""

import math
from typing import Any

from viewsmith.geometry import Array
from viewsmith.scenes.kernels import along, kernel, mix, scaled, times
from viewsmith.scenes.patterns import LEVELS, SIZE
from viewsmith.scenes.scene import GROUND_LEVELS, GroundPaint, Vector


@kernel
def level_for(texels: float, levels: int) -> int:
    level = 0
    while texels > 1.5 and level < levels - 1:
        texels, level = texels / 2, level + 1
    return level


@kernel
def pattern_at(bank: Array, pattern: int, u: float, v: float, footprint: float) -> float:
    """Coordinates and footprint are in tiles."""
    texels = bank[pattern, level_for(footprint * SIZE, LEVELS)]
    left, top = math.floor(u * SIZE), math.floor(v * SIZE)
    right_share, bottom_share = u * SIZE - left, v * SIZE - top
    left, right, top, bottom = left % SIZE, (left + 1) % SIZE, top % SIZE, (top + 1) % SIZE
    upper = texels[top, left] * (1 - right_share) + texels[top, right] * right_share
    lower = texels[bottom, left] * (1 - right_share) + texels[bottom, right] * right_share
    return (upper + (lower - upper) * bottom_share) / 255


@kernel
def pattern_on(bank: Array, solid: Any, point: Vector, normal: Vector, footprint: float) -> float:
    """Project the pattern along the main axis of the normal. Point and normal are in the unit shape."""
    x, y, z = scaled(times(point, solid.half_size), 1 / solid.pattern_size)
    if abs(normal[2]) > max(abs(normal[0]), abs(normal[1])):
        u, v = x, y
    else:
        u, v = y if abs(normal[0]) > abs(normal[1]) else x, z
    return pattern_at(bank, solid.pattern, u, v, footprint / solid.pattern_size)


@kernel
def road_offset(paint: GroundPaint, x: float, y: float) -> float:
    """Return the distance right of the paint's arc. The point is in axes that face along the arc's start."""
    if paint.curvature == 0:
        return x
    return (1 - math.sqrt((1 - paint.curvature * x) ** 2 + (paint.curvature * y) ** 2)) / paint.curvature


@kernel
def road_axes(paint: GroundPaint, x: float, y: float) -> tuple[float, float]:
    cos, sin = math.cos(paint.heading), math.sin(paint.heading)
    return cos * x + sin * y, cos * y - sin * x


@kernel
def road_coordinates(paint: GroundPaint, x: float, y: float) -> tuple[float, float]:
    """Return the distance right of the paint's arc, and the distance along it."""
    x, y = road_axes(paint, x, y)
    onward = math.atan2(paint.curvature * y, 1 - paint.curvature * x) / paint.curvature if paint.curvature else y
    return road_offset(paint, x, y), onward


@kernel
def ground_colour(bank: Array, paint: GroundPaint, solid: Any, point: Vector, width: float, length: float) -> Vector:
    """`width` and `length` are the pixel's footprint across and along the road."""
    across, onward = road_coordinates(paint, point[0], point[1])
    level = level_for(length / paint.texel_along_m, GROUND_LEVELS)
    rows, columns = paint.rows >> level, paint.levels.shape[1]
    column = min(max(across / paint.texel_across_m + columns / 2 - 0.5, 0.0), columns - 1.001)
    row = onward / paint.texel_along_m / (1 << level) - 0.5
    left, top, first = int(column), math.floor(row), 2 * (paint.rows - rows)
    upper, lower = paint.levels[first + (top & (rows - 1))], paint.levels[first + ((top + 1) & (rows - 1))]
    colour = mix(
        mix(upper[left], upper[left + 1], column - left),
        mix(lower[left], lower[left + 1], column - left),
        row - top,
    )
    u, v, footprint = scaled((across, onward, math.sqrt(width * length)), 1 / solid.pattern_size)
    fine = pattern_at(bank, solid.pattern, u, v, footprint)
    coarse = pattern_at(bank, solid.pattern + 1, u / 7.3, v / 19.1, footprint / 7.3)
    return scaled(along(colour, colour, (fine + coarse - 1) * upper[left, 3] / 255), 1 / 255)
