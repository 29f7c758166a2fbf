"""Procedural worlds in the layout, units and style of DeepMind's GQN data sets."""

import itertools
import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from viewsmith.geometry import Array, Camera, Lens, look_at
from viewsmith.scenes.caster import render
from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.scene import Lighting, Scene, vector
from viewsmith.scenes.seeds import Rng, Split, pick, random_colour, stream
from viewsmith.scenes.solids import Material, Shape, Solids, Triple, block, joined, placed, rod, solid, turn

RoomKind = Literal["ring", "free", "shepard-metzler"]

WALL, WALL_TOP, FLOOR = 1.04, 0.37, -0.21
SKY = 154 / 255, 226 / 255, 250 / 255
FOV_DEG = {"ring": 50.0, "free": 50.0, "shepard-metzler": 20.0}
SHEPARD_METZLER_RADIUS, CUBE = 10 / 3, 0.18
GOLDEN = (1 + 5**0.5) / 2
ICOSAHEDRON_FACES: list[Triple] = [
    *((1, y, z) for y, z in itertools.product((1, -1), repeat=2)),
    *(np.roll((0, 1 / GOLDEN, sign * GOLDEN), shift) for sign in (1, -1) for shift in range(3)),
]


@dataclass(frozen=True)
class Room:
    scene: Scene
    cameras: list[Camera]
    jpeg_quality: int

    def jpeg(self, view: int) -> bytes:
        picture = cv2.cvtColor(render(self.scene, self.cameras[view]).picture, cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality))[1].tobytes()

    def picture(self, view: int) -> Array:
        """Render one view, with the JPEG noise that DeepMind's frames have."""
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg(view), np.uint8), cv2.IMREAD_COLOR_RGB))


def make_room(kind: RoomKind, split: Split, number: int, *, seed: int = 0, views: int = 10, size: int = 64) -> Room:
    rng = stream(f"rooms {kind} {split}", seed, number)
    scene = _shepard_metzler(rng) if kind == "shepard-metzler" else _room(rng)
    quality, lens = int(rng.integers(70, 98)), Lens.from_fov(size, size, FOV_DEG[kind])
    return Room(scene, [Camera(lens, _pose(kind, scene, rng)) for _ in range(views)], quality)


def _pose(kind: RoomKind, scene: Scene, rng: Rng) -> Array:
    yaw = rng.uniform(-math.pi, math.pi)
    if kind == "shepard-metzler":
        return look_at(-SHEPARD_METZLER_RADIUS * _towards(yaw, math.asin(rng.uniform(-0.98, 0.98))), (0, 0, 0))
    if kind == "ring":
        return look_at(-_towards(yaw, 0), (0, 0, 0))
    while True:
        position = rng.uniform((-0.95, -0.95, -0.05), (0.95, 0.95, 0.25))
        if (
            not ((scene.groups["low"][2:] - 0.05 < position) & (position < scene.groups["high"][2:] + 0.05))
            .all(1)
            .any()
        ):
            inwards = math.atan2(-position[1], -position[0]) + rng.normal(0, 0.6)
            return look_at(position, position + _towards(inwards, rng.uniform(-0.4, 0.1)))


def _towards(yaw: float, pitch: float) -> Array:
    return np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)])


def _room(rng: Rng) -> Scene:
    wall_colour = random_colour(rng, saturation=(0.1, 1), value=(0.55, 1))
    wall_pattern = pick(rng, [Pattern.GRAIN, Pattern.LEAVES, Pattern.DOTS, Pattern.BRICKS, Pattern.SHAPES])
    accent = wall_colour * rng.uniform(0.45, 0.9) + rng.uniform(-0.05, 0.05, 3)
    wall = Material(wall_colour, accent, wall_pattern.pick(rng), rng.uniform(0.35, 0.7))
    floor_colour = random_colour(rng, saturation=pick(rng, [(0, 0.05), (0.1, 0.7)]), value=(0.4, 1))
    floor_pattern = pick(rng, [Pattern.GRAIN, Pattern.BLOTCHES, Pattern.TILES]).pick(rng)
    floor = Material(floor_colour, floor_colour * rng.uniform(0.7, 0.95), floor_pattern, rng.uniform(0.3, 1))
    across, heights = (-WALL, WALL), (FLOOR, WALL_TOP)
    sides = [(-WALL - 0.01, -WALL), (WALL, WALL + 0.01)]
    walls = [block(*spans, heights, wall) for side in sides for spans in ((side, across), (across, side))]
    things = [block(across, across, (FLOOR - 0.1, FLOOR), floor), joined(walls)]
    things += [_object(rng) for _ in range(rng.integers(1, 4))]
    lighting = Lighting(
        position=vector(rng.uniform((-0.95, -0.95, 0.9), (0.95, 0.95, 2.2))),
        colour=vector(np.full(3, rng.uniform(0.5, 1.3))),
        ambient=vector(np.full(3, rng.uniform(0.15, 0.4))),
        horizon=SKY,
        zenith=SKY,
        reach=rng.uniform(0.6, 2),
        headlight=rng.uniform(0.5, 0.8),
    )
    return Scene.of(things, lighting)


def _object(rng: Rng) -> Solids:
    material = Material(random_colour(rng, saturation=(0.65, 1), value=(0.65, 1)), gloss=rng.uniform(0, 0.08))
    origin, tall = (0, 0, 0), rng.uniform(0.8, 1.5)
    match int(rng.integers(7)):
        case 0:
            parts = [
                solid(
                    Shape.BOX,
                    origin,
                    (rng.uniform(0.6, 1.2), rng.uniform(0.6, 1.2), tall := tall * 0.8),
                    material,
                )
            ]
        case 1:
            parts = [solid(Shape.SPHERE, origin, (1, 1, tall := 1), material)]
        case 2 | 3 as shape:
            parts = [solid(Shape(shape), origin, (1, 1, tall), material)]
        case 4:
            ends = [(0, 0, -tall / 3), (0, 0, tall / 3)]
            parts = [
                rod(ends[0], ends[1], 0.4, material),
                *(solid(Shape.SPHERE, end, [0.8] * 3, material) for end in ends),
            ]
        case 5:
            cuts = [(face, -1.37, 1.37) for face in ICOSAHEDRON_FACES]
            parts = [solid(Shape.BOX, origin, [tall := 1.25] * 3, material, turn(0, rng.uniform(0, 3)), cuts)]
        case _:
            corners, tall = [(-0.6, 0, -0.52), (0.6, 0, -0.52), (0, 0, 0.52)], 1.28
            parts = [rod(start, end, 0.12, material) for start, end in itertools.combinations(corners, 2)]
            parts += [solid(Shape.SPHERE, corner, [0.24] * 3, material) for corner in corners]
    scale = rng.uniform(0.12, 0.36)
    height = max(FLOOR + scale * tall / 2, rng.uniform(-0.2, 0.03))
    return placed(joined(parts), (*rng.uniform(-0.5, 0.5, 2), height), turn(2, rng.uniform(0, 2 * math.pi)), scale)


def _shepard_metzler(rng: Rng) -> Scene:
    cells, count = [(0, 0, 0)], pick(rng, [5, 7])
    while len(cells) < count:
        cell = tuple(cells[-1] + np.roll((pick(rng, [-1, 1]), 0, 0), rng.integers(3)))
        cells += [] if cell in cells else [cell]
    centres = (np.array(cells) - np.mean(cells, axis=0)) * CUBE
    colours = [random_colour(rng, saturation=(0.75, 1), value=(1, 1)) for _ in cells]
    cubes = [
        solid(Shape.BOX, centre, [CUBE] * 3, Material(colour)) for centre, colour in zip(centres, colours, strict=True)
    ]
    black = 0.0, 0.0, 0.0
    return Scene.of(cubes, Lighting((1.0, 2.0, 9.0), (0.6, 0.6, 0.6), (0.25, 0.25, 0.25), black, black, headlight=0.5))
