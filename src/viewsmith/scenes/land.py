"""Compiled intersection of rays with ground that rises and falls."""

from typing import Any

from viewsmith.geometry import Array
from viewsmith.scenes.kernels import FAR, along, kernel, unit
from viewsmith.scenes.scene import ACROSS_STEP_M, AHEAD_STEP_M, RELIEF_POINTS, GroundPaint, Vector
from viewsmith.scenes.surfaces import road_axes, road_offset

FURTHEST_M, STEEPEST = 600.0, 0.6


@kernel
def _between(heights: Array, place: float) -> float:
    place = min(max(place, 0.0), RELIEF_POINTS - 1.001)
    index = int(place)
    return heights[index] + (heights[index + 1] - heights[index]) * (place - index)


@kernel
def _height(paint: GroundPaint, x: float, y: float, ahead: float) -> float:
    """`x` and `y` are in the road's axes."""
    across = road_offset(paint, x, y) / ACROSS_STEP_M + RELIEF_POINTS // 2
    return _between(paint.relief[0], across) + _between(paint.relief[1], ahead / AHEAD_STEP_M)


@kernel
def _clearance(paint: GroundPaint, ray: Array, start: Any, pace: Any, distance: float) -> float:
    _, ahead, z = along(ray[0], ray[1], distance)
    return z - _height(paint, start[0] + distance * pace[0], start[1] + distance * pace[1], ahead)


@kernel
def land_distance(paint: GroundPaint, ray: Array, limit: float) -> float:
    """Step along the ray until it is under the ground, then close in. Return FAR if it never is before `limit`."""
    start, pace = road_axes(paint, ray[0, 0], ray[0, 1]), road_axes(paint, ray[1, 0], ray[1, 1])
    near, above, limit = 0.0, _clearance(paint, ray, start, pace, 0.0), min(limit, FURTHEST_M)
    while near < limit and ray[1, 2] < STEEPEST:
        far = min(near + max(above / (STEEPEST - ray[1, 2]), 0.3 + 0.3 * near), limit)
        below = _clearance(paint, ray, start, pace, far)
        if below < 0:
            for _ in range(8):
                middle = near + (far - near) * above / (above - below)
                gap = _clearance(paint, ray, start, pace, middle)
                if abs(gap) < 1e-3:
                    break
                near, above, far, below = (middle, gap, far, below) if gap > 0 else (near, above, middle, gap)
            return middle
        near, above = far, below
    return FAR


@kernel
def land_normal(paint: GroundPaint, point: Vector) -> Vector:
    step = ACROSS_STEP_M / 2
    here, right, ahead = (
        _height_at(paint, point[0], point[1]),
        _height_at(paint, point[0] + step, point[1]),
        _height_at(paint, point[0], point[1] + step),
    )
    return unit((here - right, here - ahead, step))


@kernel
def _height_at(paint: GroundPaint, x: float, y: float) -> float:
    across, onward = road_axes(paint, x, y)
    return _height(paint, across, onward, y)
