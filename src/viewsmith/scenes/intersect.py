"""Compiled intersection of rays with solids. Neighbouring rays share one list of candidates."""

import math
from typing import Any

from viewsmith.geometry import Array
from viewsmith.scenes.kernels import FAR, along, dot, kernel, nonzero, reciprocal, scaled, transformed, triple
from viewsmith.scenes.scene import Vector
from viewsmith.scenes.solids import Shape
from viewsmith.scenes.surfaces import pattern_on

BOX, SPHERE, CONE, PEBBLE, CUSHION = (int(Shape[name]) for name in ("BOX", "SPHERE", "CONE", "PEBBLE", "CUSHION"))


@kernel
def bundle_entry(box: Any, bounds: Array) -> float:
    """Return a distance before which no ray of the bundle enters the box, or FAR if none ever does.

    The rows of `bounds` are the least and greatest origin, then the least and greatest direction.
    """
    near, far = 0.0, FAR
    for axis in range(3):
        for gap, speed in (
            (box.high[axis] - bounds[0, axis], bounds[2, axis]),
            (bounds[1, axis] - box.low[axis], -bounds[3, axis]),
        ):
            if speed > 0:
                far = min(far, gap / speed)
            elif gap < 0:
                near = max(near, gap / min(speed, -1e-15))
        if near > far:
            return FAR
    return near


@kernel
def list_candidates(solids: Array, groups: Array, rays: Array, bounds: Array, found: Array, entries: Array) -> int:
    """Put the solids that these rays may hit in `found`, nearest first, and return their number."""
    for part in range(2):
        for axis in range(3):
            low, high = FAR, -FAR
            for ray in range(len(rays)):
                low, high = min(low, rays[ray, part, axis]), max(high, rays[ray, part, axis])
            bounds[2 * part, axis], bounds[2 * part + 1, axis] = low, high
    count = 0
    for number in range(len(groups)):
        group = groups[number]
        if bundle_entry(group, bounds) < FAR:
            for index in range(group.start, group.stop):
                entry = bundle_entry(solids[index], bounds)
                if entry < FAR:
                    slot, count = count, count + 1
                    while slot > 0 and entries[slot - 1] > entry:
                        found[slot], entries[slot] = found[slot - 1], entries[slot - 1]
                        slot -= 1
                    found[slot], entries[slot] = index, entry
    return count


@kernel
def meets_bounds(solid: Any, origin: Vector, inverse: Vector, limit: float) -> bool:
    near, far = 0.0, limit
    for axis in range(3):
        a, b = (
            (solid.low[axis] - origin[axis]) * inverse[axis],
            (solid.high[axis] - origin[axis]) * inverse[axis],
        )
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near <= far


@kernel
def quadric_span(shape: int, o: Vector, d: Vector) -> tuple[float, float, Vector]:
    """Return where a ray enters and leaves a unit sphere, endless cylinder or cone, and the entry's normal."""
    height, climb = ((o[2] - 1) / 2, d[2] / 2) if shape == CONE else (o[2], d[2])
    sign = -1.0 if shape == CONE else 1.0 if shape == SPHERE else 0.0
    a = nonzero(d[0] ** 2 + d[1] ** 2 + sign * climb**2)
    b = o[0] * d[0] + o[1] * d[1] + sign * height * climb
    c = o[0] ** 2 + o[1] ** 2 + sign * height**2 - (shape != CONE)
    if b * b < a * c:
        return FAR, -FAR, d
    root = math.sqrt(b * b - a * c)
    near, far = (-b - root) / a, (-b + root) / a
    if a < 0:  # steeper than the cone's side, so inside its lower half for ever on one side
        near, far = (near, FAR) if climb < 0 else (-FAR, far)
    rise = sign * (height + near * climb) * (0.5 if shape == CONE else 1.0)
    return near, far, (o[0] + near * d[0], o[1] + near * d[1], rise)


@kernel
def clipped(span: tuple[float, float, Vector], o: Vector, d: Vector, normal: Vector, low: float, high: float) -> Any:
    near, far, entry_normal = span
    start, pace = dot(normal, o), 1 / nonzero(dot(normal, d))
    a, b = (low - start) * pace, (high - start) * pace
    if min(a, b) > near:
        near, entry_normal = min(a, b), scaled(normal, -1.0 if pace > 0 else 1.0)
    return near, min(far, max(a, b)), entry_normal


@kernel
def signed_power(shape: int, value: float) -> float:
    """Raise to one less than the superellipsoid's exponent, which is 3, 4 or 6."""
    return value * (abs(value) if shape == PEBBLE else value * value if shape == CUSHION else (value * value) ** 2)


@kernel
def rounded(shape: int, span: tuple[float, float, Vector], o: Vector, d: Vector) -> tuple[float, float, Vector]:
    """Move a span's start on to a superellipsoid. Being convex, it is never overshot by Newton's method."""
    near, far, normal = span
    exponent = 3 if shape == PEBBLE else 4 if shape == CUSHION else 6
    for _ in range(12):
        point = along(o, d, near)
        slope = signed_power(shape, point[0]), signed_power(shape, point[1]), signed_power(shape, point[2])
        excess, descent = dot(slope, point) - 1, -exponent * dot(slope, d)
        if excess < 1e-3:
            return near, far, slope if near > span[0] else normal
        if descent <= 0 or near > far:
            break
        near += excess / descent
    return FAR, -FAR, normal


@kernel
def hit_solid(bank: Array, solid: Any, origin: Vector, direction: Vector) -> tuple[float, Vector]:
    """Return the distance (FAR for a miss) and the normal in the unit shape."""
    o, d = transformed(solid.unit_from_world, origin, 1.0), transformed(solid.unit_from_world, direction, 0.0)
    if solid.shape == BOX or solid.shape >= PEBBLE:
        span = clipped(clipped((-FAR, FAR, d), o, d, (1.0, 0.0, 0.0), -1.0, 1.0), o, d, (0.0, 1.0, 0.0), -1.0, 1.0)
    else:
        span = quadric_span(solid.shape, o, d)
    span = clipped(span, o, d, (0.0, 0.0, 1.0), -1.0, 1.0)
    for index in range(solid.cut_count):
        if span[0] > span[1]:
            break
        cut = solid.cuts[index]
        span = clipped(span, o, d, triple(cut), cut[3], cut[4])
    near, far, normal = rounded(solid.shape, span, o, d) if solid.shape >= PEBBLE and span[0] <= span[1] else span
    if near > far or near <= 0:
        return FAR, normal
    if solid.holes > 0 and pattern_on(bank, solid, along(o, d, near), normal, 0.0) < solid.holes:
        if pattern_on(bank, solid, along(o, d, far), normal, 0.0) < solid.holes:
            return FAR, normal
        return near + (far - near) * 0.9, normal
    return near, normal


@kernel
def first_hit(bank: Array, solids: Array, found: Array, entries: Array, ray: Array, limit: float) -> Any:
    """Return the nearest candidate within `limit` (or -1), its distance and its normal."""
    origin, direction = triple(ray[0]), triple(ray[1])
    inverse, best, best_normal = reciprocal(direction), -1, direction
    for slot in range(len(found)):
        if entries[slot] >= limit:
            break
        solid = solids[found[slot]]
        if meets_bounds(solid, origin, inverse, limit):
            distance, normal = hit_solid(bank, solid, origin, direction)
            if distance < limit:
                best, limit, best_normal = found[slot], distance, normal
    return best, limit, best_normal
