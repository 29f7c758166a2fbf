"""Things as people photograph them: on a plain backdrop, or among others on a floor. Each is about two units wide."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.scene import Lighting, Scene, vector
from viewsmith.scenes.seeds import Rng, Split, pick, random_colour, stream
from viewsmith.scenes.solids import Material, Shape, Solids, block, joined, placed, rod, solid, turn
from viewsmith.scenes.streets.coachwork import random_car
from viewsmith.scenes.streets.props import random_prop
from viewsmith.scenes.streets.weather import street_lighting

VARIANTS = 1200
NATURAL = (Pattern.GRAIN, Pattern.BLOTCHES, Pattern.LEAVES, Pattern.SHAPES)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _material(rng: Rng, plain_share: float) -> Material:
    colour = random_colour(rng, saturation=(0, pick(rng, [0.2, 0.6, 1])), value=(pick(rng, [0.05, 0.4, 0.6]), 1))
    gloss = pick(rng, [0, 0, 0.1, rng.uniform(0, 0.7)])
    if rng.random() < plain_share:
        return Material(colour, gloss=gloss)
    second = pick(rng, [colour * rng.uniform(0, 0.9), colour * rng.uniform(0, 0.5), random_colour(rng)])
    pattern = pick(rng, [*NATURAL, *NATURAL, *Pattern]).pick(rng)
    return Material(colour, second, pattern, log_uniform(rng, 0.6, 5), gloss)


def _any_turn(rng: Rng) -> Array:
    return turn(2, rng.uniform(0, 2 * math.pi)) @ turn(0, pick(rng, [0, 0, rng.uniform(0, math.pi)]))


def _machine(rng: Rng, materials: list[Material]) -> list[Solids]:
    """Many small parts that cling together, with studs and struts."""
    parts, centres, square = [], [np.array([0, 0, 0.4])], rng.random() < 0.6
    for _ in range(rng.integers(12, 60)):
        size = np.exp(rng.uniform(-2.8, -0.3, 3))
        centre = (pick(rng, centres) + rng.normal(0, 0.22, 3)).clip((-0.9, -0.6, 0.05), (0.9, 0.6, 1.4))
        shape, material = pick(rng, [Shape.BOX] * 6 + list(Shape)), pick(rng, materials)
        parts.append(solid(shape, centre, size, material, None if square else _any_turn(rng)))
        centres.append(centre)
        if rng.random() < 0.25:
            stud, step = centre + size * (0, 0, 0.5), np.roll((rng.uniform(0.07, 0.14), 0, 0), rng.integers(2))
            parts += [solid(Shape.CYLINDER, stud + n * step, (0.06, 0.06, 0.08), material) for n in range(-2, 3)]
        elif rng.random() < 0.25:
            parts.append(rod(centre, centre + rng.normal(0, 0.35, 3), log_uniform(rng, 0.008, 0.05), material))
    return parts


def _plant(rng: Rng, materials: list[Material]) -> list[Solids]:
    parts, tips = [solid(Shape.CYLINDER, (0, 0, 0.15), (0.5, 0.5, 0.3), materials[0])], [np.array([0, 0, 0.3])]
    for _ in range(rng.integers(6, 30)):
        start = pick(rng, tips)
        tips.append(start + rng.normal((0, 0, 0.2), 0.25))
        parts.append(rod(start, tips[-1], log_uniform(rng, 0.007, 0.035), materials[0]))
        if rng.random() < 0.7:
            parts.append(
                solid(Shape.SPHERE, tips[-1], rng.uniform(0.02, (0.4, 0.25, 0.06)), materials[-1], _any_turn(rng))
            )
    return parts


def _furniture(rng: Rng, materials: list[Material]) -> list[Solids]:
    x, y, z = rng.uniform((0.4, 0.4, 0.4), (1, 0.8, 1))
    legs = [rod((a, b, 0), (a, b, z), 0.04, materials[0]) for a in (-x, x) for b in (-y, y)]
    back = replace(materials[-1], holes=pick(rng, [0, 0.45]) * (materials[-1].pattern >= 0))
    return [
        *legs,
        block((-x, x), (-y, y), (z, z + 0.08), pick(rng, materials)),
        block((-x, x), (y, y + 0.05), (z, 2 * z), back),
    ]


def _lumps(rng: Rng, materials: list[Material]) -> list[Solids]:
    sizes = rng.uniform(0.3, 1.5, (rng.integers(1, 5), 3))
    return [
        solid(pick(rng, list(Shape)), (*rng.normal(0, 0.3, 2), size[2] / 2), size, pick(rng, materials), _any_turn(rng))
        for size in sizes
    ]


@lru_cache(maxsize=2 * VARIANTS)
def _thing(split: Split, variant: int) -> Solids:
    rng = stream(f"things {split}", variant)
    if (kind := rng.random()) < 0.06:
        return placed(random_car(rng).solids, (0, 0, 0), np.eye(3), 0.5, random_colour(rng))
    if kind < 0.16:
        name, scale = pick(rng, [("tree", 0.3), ("bush", 0.7), ("cyclist", 1.0), ("person", 1.0), ("junk", 1.0)])
        return placed(random_prop(rng, name), (0, 0, 0), np.eye(3), scale)
    plain_share = rng.random()
    materials = [_material(rng, plain_share) for _ in range(rng.integers(2, 6))]
    return joined(pick(rng, [_machine] * 3 + [_lumps] * 3 + [_plant, _furniture])(rng, materials))


def _random_thing(rng: Rng, split: Split, place: Array, scale: float) -> Solids:
    thing = _thing(split, int(rng.integers(VARIANTS)))
    return placed(thing, place, turn(2, rng.uniform(0, 2 * math.pi)), scale)


def _lighting(rng: Rng) -> Lighting:
    light, fill = street_lighting(rng, "sun"), rng.uniform(0.55, 1.25)
    # Lit from the cameras' side, as photographers arrange. With no sun there are no shadow rays to pay for.
    position, sun = (light.position[0], -abs(light.position[1]), light.position[2]), pick(rng, [0, 0.6, 1.2])
    return light._replace(
        position=position,
        colour=vector(np.multiply(light.colour, sun)),
        ambient=vector(np.multiply(light.ambient, (fill + 0.3 * (sun == 0)) / np.mean(light.ambient))),
        visibility=1e12,
    )


def still_life(rng: Rng, split: Split) -> Scene:
    """A few things at the origin, before a backdrop of one colour."""
    things = [
        _random_thing(rng, split, rng.normal(0, (0.3, 0.3, 0)), rng.uniform(0.7, 1.2))
        for _ in range(rng.integers(1, 4))
    ]
    if rng.random() < 0.5:
        x, y = rng.uniform(0.7, 1.5, 2)
        things.append(
            solid(pick(rng, [Shape.BOX, Shape.CYLINDER]), (0, 0, -0.03), (2 * x, 2 * y, 0.06), _material(rng, 0.2))
        )
    backdrop = vector(pick(rng, [np.ones(3), np.ones(3), np.zeros(3), random_colour(rng)]))
    return Scene.of(things, _lighting(rng)._replace(horizon=backdrop, zenith=backdrop, clouds=0.0))


def corner(rng: Rng, split: Split) -> Scene:
    """Things on a floor or a table, with walls and more things beyond them, towards +y."""
    depth, drop = log_uniform(rng, 0.5, 12), pick(rng, [0, 0, rng.uniform(1, 4)])
    things = [block((-300, 300), (-300, 300), (-drop - 1, -drop), _material(rng, 0.1))]
    if drop:
        things.append(
            block(
                (-rng.uniform(1, 3), rng.uniform(1, 3)),
                (-3, min(depth, rng.uniform(1, 3))),
                (-0.15, 0),
                _material(rng, 0.2),
            )
        )
    for angle in (rng.normal(0, 0.5), pick(rng, [-1, 1]) * rng.uniform(0.9, 1.5))[: pick(rng, [0, 1, 1, 1, 2, 2])]:
        wall = [block((-40, 40), (depth, depth + 1), (-drop, 25), _material(rng, 0.2))]
        for _ in range(rng.integers(10)):  # pictures, shelves and doors
            x, z, width, height = rng.uniform((-4, -0.5, 0.1, 0.1), (4, 3, 2, 2))
            front = depth - log_uniform(rng, 0.02, 0.5)
            wall.append(block((x, x + width), (front, depth), (z, z + height), _material(rng, 0.25)))
        things.append(placed(joined(wall), (0, 0, 0), turn(2, angle)))
    for _ in range(pick(rng, [0, 1, 2, 4, 7])):
        things.append(_random_thing(rng, split, rng.normal(0, (0.9, 0.6, 0)), log_uniform(rng, 0.3, 1.2)))
    for _ in range(rng.integers(5)):
        place = np.array([rng.normal(0, 3), rng.uniform(0.3, 1) * depth, -drop])
        things.append(_random_thing(rng, split, place, log_uniform(rng, 0.6, 1 + depth / 4)))
    return Scene.of(things, _lighting(rng))
