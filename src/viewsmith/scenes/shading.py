"""Compiled colours of sky and surfaces."""

import math
from typing import Any

from viewsmith.geometry import Array
from viewsmith.scenes.kernels import along, dot, kernel, mix, scaled, times, transformed, triple, unit
from viewsmith.scenes.scene import GroundPaint, Lighting, Vector
from viewsmith.scenes.surfaces import ground_colour, pattern_at, pattern_on


@kernel
def sky_colour(bank: Array, light: Lighting, direction: Vector) -> Vector:
    rise = max(direction[2], 0.0)
    colour = mix(light.horizon, light.zenith, rise / (rise + 0.2))
    if light.clouds > 0:
        u, v, _ = scaled(direction, 0.12 / (rise + 0.12))
        cover = min(max(3 * (pattern_at(bank, light.cloud_pattern, u, v, 0.0) + light.clouds - 1), 0.0), 1.0)
        colour = mix(colour, scaled((1.0, 1.0, 1.0), light.horizon[2] * (1.1 - 0.25 * cover)), cover)
    return colour


@kernel
def world_normal(solid: Any, normal: Vector) -> Vector:
    rows = solid.unit_from_world
    return unit(along(along(scaled(rows[0], normal[0]), rows[1], normal[1]), rows[2], normal[2]))


@kernel
def surface_colours(
    bank: Array,
    light: Lighting,
    paint: GroundPaint,
    solid: Any,
    painted: bool,
    ray: Array,
    distance: float,
    face: Vector,
    width: float,
) -> tuple[Vector, Vector]:
    """Return a surface's colour in shadow, and what the light adds to it. `width` is the pixel's, there."""
    direction = triple(ray[1])
    point, normal = along(ray[0], direction, distance), world_normal(solid, face)
    local = transformed(solid.unit_from_world, point, 1.0)
    slant = max(-dot(normal, direction), 1e-3)
    albedo = triple(solid.colour)
    if painted:
        albedo = ground_colour(bank, paint, solid, point, width, width / slant)
    elif solid.pattern >= 0:
        albedo = mix(albedo, solid.second_colour, pattern_on(bank, solid, local, face, width / math.sqrt(slant)))
    if solid.bulge > 0:
        normal = unit(along(normal, world_normal(solid, times(local, solid.half_size)), solid.bulge))
    facing = max(-dot(normal, direction), 0.0)
    offset = along(light.position, point, -1.0)
    to_light, fade = unit(offset), 1 / (1 + (offset[0] ** 2 + offset[1] ** 2) / light.reach**2)
    diffuse = along(
        scaled(light.ambient, 0.75 + 0.25 * normal[2]), (1.0, 1.0, 1.0), solid.glow + light.headlight * facing
    )
    shaded = times(albedo, diffuse)
    lit = scaled(times(albedo, light.colour), max(dot(normal, to_light), 0.0) * fade)
    if solid.gloss > 0:
        bounce = along(direction, normal, 2 * facing)
        mirrored = sky_colour(bank, light, bounce)
        # Near the horizon a mirror shows the cluttered surroundings, not sky.
        clutter = pattern_at(bank, light.cloud_pattern, bounce[0] + 0.1 * point[0], 2 * bounce[2] + 0.1 * point[1], 0.0)
        if bounce[2] < 0.7 * clutter - 0.15:
            mirrored = scaled(mirrored, 0.5 * clutter)
        shaded = mix(shaded, mirrored, solid.gloss * (0.2 + 0.8 * (1 - facing) ** 3))
        lit = along(lit, light.colour, 1.5 * solid.gloss * fade * max(dot(bounce, to_light), 0.0) ** 48)
    haze = distance / (distance + light.visibility) if direction[2] > -0.999999 else 0.0  # none on a map
    return mix(shaded, light.horizon, haze), scaled(lit, 1 - haze)
