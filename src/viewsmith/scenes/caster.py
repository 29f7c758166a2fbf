"""The ray caster: a scene and a camera in, colour, depth and identities out."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from viewsmith.geometry import Array, Camera, GroundGrid, Lens, Mount
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.panorama import Panorama
from viewsmith.scenes.intersect import first_hit, list_candidates
from viewsmith.scenes.kernels import FAR, along, dot, kernel, mix, scaled, times, transformed, triple, unit
from viewsmith.scenes.land import land_distance, land_normal
from viewsmith.scenes.patterns import pattern_bank
from viewsmith.scenes.scene import GroundPaint, Lighting, Scene
from viewsmith.scenes.shading import sky_colour, surface_colours, world_normal

TILE = 8
BUNDLE = TILE * TILE
EDGE_LEVELS = 20
SUBPIXELS = (-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125)
TOP_VIEW_HEIGHT = 100.0


@dataclass(frozen=True)
class Rendering:
    picture: Array
    """uint8 RGB."""
    depth: Array
    """Along the optical axis; infinite for sky."""
    things: Array
    """The number of the thing that each pixel shows; -1 for sky."""
    solids: Array
    """Likewise, the number of the solid."""


def render(scene: Scene, camera: Camera, *, smooth_edges: bool = True) -> Rendering:
    rays, widths = _lens_rays(camera.lens)
    rendering = _cast(scene, rays, camera.world_from_camera, widths, smooth_edges)
    return replace(rendering, depth=rendering.depth * rays[..., 1, 2].astype(np.float32))


def render_panorama(scene: Scene, panorama: Panorama, height: float) -> Rendering:
    """From above the origin. Its depth is the horizontal range."""
    rays = _panorama_rays(panorama)
    rendering = _cast(scene, rays, Mount(height).world_from_camera, (0.0, 1 / panorama.focal), True)
    return replace(rendering, depth=rendering.depth * np.hypot(rays[..., 1, 0], rays[..., 1, 2]).astype(np.float32))


def render_top_view(scene: Scene, grid: GroundGrid) -> Rendering:
    """Look straight down, with parallel rays."""
    pose = np.eye(4)
    pose[2, 3] = TOP_VIEW_HEIGHT
    return _cast(scene, _grid_rays(grid), pose, (grid.resolution_m, 0.0), True)


@lru_cache(maxsize=2)
def _panorama_rays(panorama: Panorama) -> Array:
    directions = panorama.rays(pixel_centres(panorama.width, panorama.height))
    return np.stack(
        [np.zeros_like(directions), directions / np.linalg.norm(directions, axis=-1, keepdims=True)], axis=2
    )


@lru_cache(maxsize=8)
def _lens_rays(lens: Lens) -> tuple[Array, tuple[float, float]]:
    directions = lens.pixel_rays()
    return np.stack([np.zeros_like(directions), directions], axis=2), (0.0, 1 / lens.fx)


@lru_cache(maxsize=8)
def _grid_rays(grid: GroundGrid) -> Array:
    rays = np.zeros((grid.rows, grid.columns, 2, 3))
    rays[..., 0, :2], rays[..., 1, 2] = grid.centres(), -1
    return rays


def _cast(scene: Scene, rays: Array, pose: Array, widths: tuple[float, float], smooth: bool) -> Rendering:
    """`rays` is H × W × (origin, direction) × 3. A pixel is `widths[0] + distance * widths[1]` wide."""
    size, count = rays.shape[:2], len(scene.solids)
    picture, distance, solid = (
        np.empty((*size, 3), np.uint8),
        np.empty(size, np.float32),
        np.empty(size, np.int64),
    )
    world = pattern_bank(), scene.solids, scene.groups, scene.lighting, scene.paint
    scratch = (
        np.empty((4, 3)),
        np.empty(count, np.int64),
        np.empty(count),
        np.empty((BUNDLE, 2, 3)),
        np.empty((BUNDLE, 5)),
    )
    bundle = np.empty((BUNDLE, 2, 3)), np.empty((BUNDLE, 5)), np.empty((BUNDLE, 2), np.int64)
    pose = np.ascontiguousarray(pose, float)
    for edges in (False, True)[: 1 + smooth]:
        _draw(world, scratch, bundle, rays, pose, widths, edges, picture, distance, solid)
    distance[solid < 0] = np.inf
    return Rendering(picture, distance, np.append(scene.thing_of_solid, -1)[solid], solid)


@kernel
def _draw(
    world: Any,
    scratch: Any,
    bundle: Any,
    rays: Array,
    pose: Array,
    widths: Any,
    edges: bool,
    picture: Array,
    distance: Array,
    solid: Array,
) -> None:
    """Go tile by tile. The first pass casts one ray a pixel; the second, four where two solids meet."""
    batch, results, pixels = bundle
    rows, columns = solid.shape
    samples = len(SUBPIXELS) if edges else 1
    for top in range(0, rows, TILE):
        for left in range(0, columns, TILE):
            wanted = 0
            for row in range(top, min(top + TILE, rows)):
                for column in range(left, min(left + TILE, columns)):
                    if not edges or _on_edge(picture, solid, row, column):
                        pixels[wanted, 0], pixels[wanted, 1] = row, column
                        wanted += 1
            for start in range(0, wanted, BUNDLE // samples):
                some = pixels[start : min(start + BUNDLE // samples, wanted)]
                for index in range(len(some) * samples):
                    shift = SUBPIXELS[index % samples] if edges else (0.0, 0.0)
                    _aim(rays, pose, some[index // samples], shift, batch[index])
                _trace(world, scratch, batch[: len(some) * samples], widths, results)
                for index in range(len(some)):
                    row, column = some[index, 0], some[index, 1]
                    for channel in range(3):
                        total = 0.0
                        for sample in range(index * samples, (index + 1) * samples):
                            total += min(max(results[sample, channel], 0.0), 1.0)
                        picture[row, column, channel] = total * 255 / samples + 0.5
                    if not edges:
                        distance[row, column], solid[row, column] = results[index, 3], results[index, 4]


@kernel
def _on_edge(picture: Array, solid: Array, row: int, column: int) -> bool:
    rows, columns = solid.shape
    for y, x in (
        (max(row - 1, 0), column),
        (min(row + 1, rows - 1), column),
        (row, max(column - 1, 0)),
        (row, min(column + 1, columns - 1)),
    ):
        if solid[y, x] != solid[row, column]:
            step = along(picture[y, x], picture[row, column], -1.0)
            if dot(step, step) > EDGE_LEVELS**2:
                return True
    return False


@kernel
def _aim(rays: Array, pose: Array, pixel: Array, shift: tuple[float, float], ray: Array) -> None:
    """Write the world ray of a point `shift` pixels from a pixel's centre."""
    row, column = pixel[0], pixel[1]
    beside = min(max(column + (1 if shift[0] > 0 else -1), 0), rays.shape[1] - 1)
    below = min(max(row + (1 if shift[1] > 0 else -1), 0), rays.shape[0] - 1)
    for part in range(2):
        value = triple(rays[row, column, part])
        if shift[0] != 0:
            value = mix(
                mix(value, rays[row, beside, part], 2 * abs(shift[0])),
                mix(value, rays[below, column, part], 2 * abs(shift[1])),
                0.5,
            )
            value = unit(value) if part else value
        _store(ray[part], transformed(pose, value, 1.0 - part))


@kernel
def _store(target: Array, value: Any) -> None:
    target[0], target[1], target[2] = value


@kernel
def _trace(
    world: tuple[Array, Array, Array, Lighting, GroundPaint],
    scratch: Any,
    rays: Array,
    widths: Any,
    results: Array,
) -> None:
    """Write each ray's colour, distance and solid. Rays towards the light then go as a bundle of their own."""
    bank, solids, groups, light, paint = world
    bounds, found, entries, to_light, waiting = scratch
    count, shadow_rays = list_candidates(solids, groups, rays, bounds, found, entries), 0
    for index in range(len(rays)):
        ray, result = rays[index], results[index]
        hit, distance, face = first_hit(bank, solids, found[:count], entries, ray, FAR)
        land = land_distance(paint, ray, distance) if paint.relief.shape[1] > 0 else FAR
        if land < distance:
            hit, distance, face = 0, land, times(land_normal(paint, along(ray[0], ray[1], land)), solids[0].half_size)
        result[3], result[4] = distance, hit
        if hit < 0:
            _store(result, sky_colour(bank, light, triple(ray[1])))
            continue
        painted, width = hit == 0 and paint.rows > 0, widths[0] + distance * widths[1]
        shaded, lit = surface_colours(bank, light, paint, solids[hit], painted, ray, distance, face, width)
        _store(result, shaded)
        if lit[0] + lit[1] + lit[2] > 0.004:
            start = along(along(ray[0], ray[1], distance), world_normal(solids[hit], face), 1e-5)
            offset = along(light.position, start, -1.0)
            length = dot(offset, offset) ** 0.5
            _store(to_light[shadow_rays, 0], start)
            _store(to_light[shadow_rays, 1], scaled(offset, 1 / length))
            _store(waiting[shadow_rays], lit)
            waiting[shadow_rays, 3], waiting[shadow_rays, 4] = length, index
            shadow_rays += 1
    if shadow_rays:
        count = list_candidates(solids, groups, to_light[:shadow_rays], bounds, found, entries)
        for index in range(shadow_rays):
            if first_hit(bank, solids, found[:count], entries, to_light[index], waiting[index, 3])[0] < 0:
                result = results[int(waiting[index, 4])]
                _store(result, along(result, waiting[index], 1.0))
