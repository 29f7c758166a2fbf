"""Whatever else stands in a street, each built on the origin with +y along the road."""

from dataclasses import replace
from functools import cache

import numpy as np

from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.seeds import Rng, pick, random_colour, stream
from viewsmith.scenes.solids import Cut, Material, Shape, Solids, block, joined, rod, solid, turn

VARIANTS = 128
SEGMENT_M = 6.0
"""The length of one piece of kerb, wall, fence, hedge or rail."""
GABLE: list[Cut] = [((1, 0, 0.5), -9, 0.5), ((-1, 0, 0.5), -9, 0.5)]


def random_prop(rng: Rng, kind: str) -> Solids:
    return _prop(kind, int(rng.integers(VARIANTS)))


@cache
def _prop(kind: str, variant: int) -> Solids:
    return joined(BUILDERS[kind](stream(f"prop {kind}", variant)))


def foliage(rng: Rng, holes: float) -> Material:
    colour = random_colour(rng, pick(rng, [(0.17, 0.36)] * 5 + [(0.04, 0.17)]), (0.3, 0.8), (0.25, 0.65))
    return Material(colour * rng.uniform(0.1, 0.5), colour, Pattern.LEAVES.pick(rng), rng.uniform(1.5, 5), holes=holes)


def masonry(rng: Rng, patterns: list[Pattern], size: float) -> Material:
    colour = random_colour(rng, pick(rng, [(0, 0.15), (0, 0.15), (0, 1)]), (0, pick(rng, [0.15, 0.55])), (0.3, 1))
    return Material(colour, colour * rng.uniform(0.3, 0.9), pick(rng, patterns).pick(rng), size)


def building(rng: Rng, depth: float, length: float, height: float) -> Solids:
    wall = masonry(rng, [Pattern.BRICKS, Pattern.BLOTCHES, Pattern.SHAPES], rng.uniform(2, 6))
    panes = random_colour(rng, (0.5, 0.65), (0, 0.4), (0.03, 0.3))
    facade = Material(wall.colour, panes, Pattern.WINDOWS.pick(rng), rng.uniform(9, 14))
    x, y, plinth = np.array([-depth, depth]) / 2, np.array([-length, length]) / 2, rng.uniform(0.3, 2.8)
    tiles, pitched = masonry(rng, [Pattern.TILES, Pattern.STRIPES], 3), height < 10 and rng.random() < 0.8
    roof = block(
        x * 1.05,
        y * 1.03,
        (height, height + (depth * 0.35 if pitched else 0.3)),
        tiles,
        GABLE if pitched else (),
    )
    return joined([block(x, y, (0, plinth), wall), block(x, y, (plinth, height), facade), roof])


def bridge(rng: Rng) -> Solids:
    concrete, depth, clearance = (
        masonry(rng, [Pattern.BLOTCHES, Pattern.SHAPES], 8),
        rng.uniform(0.3, 6),
        rng.uniform(4.5, 6),
    )
    piers = [block((x, x + 1), (-depth, depth), (0, clearance), concrete) for x in (-18, 17)]
    return joined([block((-40, 40), (-depth, depth), (clearance, clearance + rng.uniform(1, 2.5)), concrete), *piers])


def _metal(rng: Rng) -> Material:
    return Material(random_colour(rng, (0.3, 0.7), (0, 0.15), (0.1, 0.8)), gloss=0.15)


def _tree(rng: Rng) -> list[Solids]:
    trunk, crown, leaves = rng.uniform(1.8, 4.5), rng.uniform(2.2, 5.5), foliage(rng, rng.uniform(0.3, 0.55))
    wood = random_colour(rng, (0.05, 0.13), (0.1, 0.5), (0.12, 0.45))
    parts = [
        rod(
            (0, 0, 0),
            (*rng.normal(0, 0.15, 2), trunk + crown / 3),
            rng.uniform(0.08, 0.3),
            Material(wood, wood / 2, Pattern.GRAIN.pick(rng)),
        )
    ]
    if rng.random() < 0.2:
        return [*parts, solid(Shape.CONE, (0, 0, trunk / 2 + crown), (crown, crown, 2 * crown), leaves)]
    for _ in range(4):
        centre = rng.uniform(-0.25, 0.25, 3) * crown + (0, 0, trunk + crown / 2)
        parts += [solid(Shape.SPHERE, centre, rng.uniform(0.55, 0.9, 3) * crown, leaves, turn(2, rng.uniform(0, 3)))]
    return parts


def _bush(rng: Rng) -> list[Solids]:
    leaves, size = foliage(rng, rng.uniform(0.2, 0.45)), rng.uniform(0.8, 2.6)
    return [
        solid(Shape.SPHERE, (*rng.normal(0, size / 4, 2), size / 4), rng.uniform(0.7, 1.3, 3) * size, leaves)
        for _ in range(2)
    ]


def _pole(rng: Rng) -> list[Solids]:
    metal, height = _metal(rng), pick(rng, [1.0, 2.6, 3.2, 7.0]) * rng.uniform(0.85, 1.15)
    parts = [rod((0, 0, 0), (0, 0, height), rng.uniform(0.035, 0.11), metal)]
    if height > 5:
        parts += [rod((-1, 0, height), (1, 0, height), 0.07, metal)]
    elif height > 2:
        face = Material(random_colour(rng, value=(0.6, 1)), (1, 1, 1), Pattern.SHAPES.pick(rng), 1.5)
        size = rng.uniform(0.5, 1.0, 2)
        parts += [
            solid(
                pick(rng, [Shape.BOX, Shape.CYLINDER]),
                (0, -0.1, height),
                (*size, 0.04),
                face,
                turn(0, np.pi / 2),
            )
        ]
    return parts


def _person(rng: Rng, seat: float = 0.0) -> list[Solids]:
    tall = rng.uniform(1.45, 1.9)
    top, legs = (Material(random_colour(rng, saturation=(0, 0.8), value=(0.05, bright))) for bright in (0.95, 0.5))
    skin, stride = Material(random_colour(rng, (0.03, 0.09), (0.3, 0.6), (0.25, 0.9))), rng.uniform(0, 0.3)
    parts = [
        solid(Shape.SPHERE, (0, 0, seat + tall * 0.66), (0.46, 0.32, tall * 0.46), top),
        solid(Shape.SPHERE, (0, 0, seat + tall - 0.11), (0.19, 0.21, 0.25), skin),
    ]
    for side in -1, 1:
        parts += [rod((side * 0.1, side * stride, seat * 2), (side * 0.09, 0, seat + tall * 0.55), 0.08, legs)]
        parts += [
            rod(
                (side * 0.27, seat * 3 - side * stride, tall * 0.5),
                (side * 0.2, 0, seat + tall * 0.8),
                0.05,
                top,
            )
        ]
    return parts


def _cyclist(rng: Rng) -> list[Solids]:
    frame, tyre = (
        Material(random_colour(rng)),
        Material((0.07,) * 3, (0.1,) * 3, Pattern.GRAIN.pick(rng), 1, holes=rng.uniform(0, 0.55)),
    )
    parts = [
        solid(Shape.CYLINDER, (0, y, 0.34), (0.68, 0.68, rng.uniform(0.05, 0.14)), tyre, turn(1, np.pi / 2))
        for y in (-0.55, 0.55)
    ]
    parts += [
        rod((0, -0.55, 0.35), (0, 0.45, 0.95), 0.04, frame),
        rod((0, 0.55, 0.35), (0, 0.42, 1.05), 0.03, frame),
    ]
    return parts + (_person(rng, 0.1) if rng.random() < 0.75 else [])


def _cone(rng: Rng) -> list[Solids]:
    height = rng.uniform(0.5, 0.95)
    orange = Material(random_colour(rng, (0.01, 0.08), (0.8, 1), (0.85, 1)))
    band = solid(Shape.CYLINDER, (0, 0, height * 0.55), (0.19, 0.19, height * 0.16), Material((0.95, 0.95, 0.95)))
    return [solid(Shape.CONE, (0, 0, height / 2), (0.38, 0.38, height), orange), band]


def _crate(rng: Rng) -> list[Solids]:
    """Bins, cabinets, hoardings and the like."""
    size = rng.uniform((0.4, 0.3, 0.6), (1.3, 1.6, 1.9))
    sides = Material(random_colour(rng), random_colour(rng), pick(rng, list(Pattern)).pick(rng), rng.uniform(1, 4))
    return [solid(pick(rng, [Shape.BOX, Shape.BOX, Shape.CYLINDER]), (0, 0, size[2] / 2), size, sides)]


def _junk(rng: Rng) -> list[Solids]:
    """Rocks, skips, sculptures: bulky, often shiny, and no vehicle."""
    colour, parts = pick(rng, [random_colour(rng), random_colour(rng, (0, 0.15), (0, 0.3))]), []
    for _ in range(rng.integers(1, 5)):
        size, pattern = rng.uniform(0.2, (1.6, 1.6, 1.4)), pick(rng, list(Pattern)).pick(rng)
        skin = Material(colour, random_colour(rng) * colour, pattern, rng.uniform(1, 5), gloss=pick(rng, [0, 0, 0.4]))
        centre = *rng.normal(0, 0.35, 2), size[2] * rng.uniform(0.2, 0.7)
        parts += [solid(pick(rng, list(Shape)), centre, size, skin, turn(2, rng.uniform(0, 3)))]
    return parts


def _weeds(rng: Rng) -> list[Solids]:
    leaves = replace(foliage(rng, rng.uniform(0.35, 0.55)), pattern_size=rng.uniform(0.7, 2))
    return [solid(Shape.PEBBLE, (0, 0, 0), rng.uniform((0.8, 2, 0.9), (2, 6, 2.2)), leaves)]


def frontage(rng: Rng, depth: float, length: float, height: float) -> Solids:
    """Doors, shop windows, signs and balconies, for a building of this size."""
    parts = []
    for _ in range(rng.integers(1, 7)):
        colour = random_colour(rng, saturation=(0, pick(rng, [0.15, 0.8])), value=(0.03, pick(rng, [0.3, 1])))
        face = Material(colour, random_colour(rng), pick(rng, list(Pattern)).pick(rng), 3, gloss=rng.uniform(0, 0.5))
        foot, proud = pick(rng, [0.0, 0.6, rng.uniform(2, height)]), rng.uniform(0.03, 0.15)
        proud, span, tall = proud + (foot > 2) * rng.random(), rng.uniform(0.5, 2), rng.uniform(0.5, 2.2)
        x, y = rng.uniform(-0.35, 0.35, 2) * (depth, length)
        across, along = (-depth / 2 - proud, depth / 2 + proud), (-length / 2 - proud, length / 2 + proud)
        across, along = pick(rng, [(across, (y - span, y + span))] * 2 + [((x - span, x + span), along)])
        parts += [block(across, along, (foot, foot + tall), face)]
    return joined(parts)


def _strip(thickness: float, heights: tuple[float, float], material: Material) -> Solids:
    return block((-thickness / 2, thickness / 2), (-SEGMENT_M / 2 - 0.1, SEGMENT_M / 2 + 0.1), heights, material)


def _rail(rng: Rng) -> list[Solids]:
    steel, top = Material(np.full(3, rng.uniform(0.4, 0.8)), gloss=0.2, bulge=0.2), rng.uniform(0.65, 0.85)
    posts = [block((-0.04, 0.04), (y, y + 0.12), (0, top - 0.05), steel) for y in (-2, 0, 2)]
    return [_strip(0.14, (top - 0.32, top), steel), *posts]


def _barrier(rng: Rng) -> list[Solids]:
    """Ribbed rails, railings and cables: long, low, and easily taken for lines on the road."""
    steel = Material(random_colour(rng, (0.05, 0.65), (0, 0.15), (0.2, 1)), gloss=rng.uniform(0, 0.3))
    top, radius, end = pick(rng, [0.6, 0.75, 1.1]) * rng.uniform(0.9, 1.1), rng.uniform(0.02, 0.09), SEGMENT_M / 2 + 0.1
    gap = 2 * radius if top < 0.9 else rng.uniform(0.2, 0.5)
    ribs = [rod((0, -end, z), (0, end, z), radius, steel) for z in top - radius - gap * np.arange(rng.integers(2, 4))]
    posts = np.linspace(-SEGMENT_M / 2, SEGMENT_M / 2, pick(rng, [1, 2, 3, 4]), endpoint=False)
    return ribs + [block((-0.03, 0.03), (y, y + 0.08), (-0.2, top - 0.05), _metal(rng)) for y in posts]


def _fence(rng: Rng) -> list[Solids]:
    colour = random_colour(rng, (0, 0.4), (0, 0.5), (0.08, 0.9))
    return [
        _strip(
            0.05,
            (0, rng.uniform(0.9, 2)),
            Material(colour, colour, Pattern.STRIPES.pick(rng), rng.uniform(1, 2), holes=0.5),
        )
    ]


BUILDERS = {
    "tree": _tree,
    "bush": _bush,
    "pole": _pole,
    "person": _person,
    "cyclist": _cyclist,
    "cone": _cone,
    "crate": _crate,
    "junk": _junk,
    "weeds": _weeds,
    "rail": _rail,
    "barrier": _barrier,
    "fence": _fence,
    "hedge": lambda rng: [_strip(rng.uniform(0.6, 1.2), (0, rng.uniform(0.8, 2.4)), foliage(rng, 0.25))],
    "wall": lambda rng: [
        _strip(0.35, (0, rng.uniform(0.6, 2.2)), masonry(rng, [Pattern.BRICKS, Pattern.BLOTCHES], 2.5))
    ],
    "kerb": lambda rng: [_strip(0.18, (0, rng.uniform(0.04, 0.13)), Material(np.full(3, rng.uniform(0.4, 0.8))))],
}
