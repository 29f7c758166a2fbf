"""Cars with curved bodies. Windows, lamps and trim are skins: a slightly larger copy of a panel, cut to size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.seeds import Rng, pick, random_colour, stream
from viewsmith.scenes.solids import Cut, Material, Shape, Solids, block, joined, solid, turn
from viewsmith.scenes.streets.vehicles import RUBBER, SIZES, TRIM, UPRIGHT_WHEEL, VehicleModel, random_paint

VARIANTS = 1500
ANY = -99.0, 99.0
# Ranges of length, width and height in metres; then where the cabin's foot starts and ends, in lengths from the back.
STYLES = {
    "saloon": (SIZES["saloon"], (0.06, 0.8)),
    "coupe": (((3.9, 4.7), (1.66, 1.9), (1.2, 1.4)), (0.04, 0.76)),
    "hatchback": (SIZES["hatchback"], (0.01, 0.83)),
    "estate": (((4.1, 4.9), (1.68, 1.85), (1.42, 1.55)), (0.01, 0.77)),
    "city": (((2.7, 3.7), (1.48, 1.66), (1.4, 1.58)), (0.01, 0.88)),
    "suv": (SIZES["suv"], (0.01, 0.78)),
    "van": (((4.1, 5.6), (1.72, 2.0), (1.7, 2.3)), (0.005, 0.9)),
}
COMMON = ("saloon", "hatchback", "hatchback", "estate") * 2 + ("suv", "suv", "coupe", "city", "van")

Span = Sequence[float]


@dataclass(frozen=True)
class _Panel:
    shape: Shape
    centre: Array
    size: Array
    rotation: Array
    floor: float

    def skin(self, material: Material, proud: float = 0.01, x: Span = ANY, y: Span = ANY, z: Span = ANY) -> Solids:
        """Return the panel, `proud` metres thicker, between bounds in the car's axes."""
        size, heights = self.size + 2 * proud, (max(z[0], self.floor), z[1])
        cuts: list[Cut] = [
            (self.rotation[axis] * size / 2, min(span) - self.centre[axis], max(span) - self.centre[axis])
            for axis, span in ((2, heights), (1, y), (0, x))
            if span != ANY
        ]
        return solid(self.shape, self.centre, size, material, self.rotation, cuts)


def random_car(rng: Rng) -> VehicleModel:
    return curved_car(pick(rng, COMMON), int(rng.integers(VARIANTS)))


@lru_cache(maxsize=4096)
def curved_car(style: str, variant: int) -> VehicleModel:
    rng, (sizes, cabin_ends) = stream(f"curved {style}", variant), STYLES[style]
    length, width, height = (rng.uniform(*limits) for limits in sizes)
    wheel = rng.uniform(0.28, 0.34) + 0.04 * (height > 1.6)
    sill, belt = wheel * rng.uniform(0.5, 0.85), min(height * rng.uniform(0.62, 0.72), 1.2)
    paint = Material((1, 1, 1), gloss=rng.uniform(0.1, 0.8), takes_paint=True)
    waist = sill + (belt - sill) * rng.uniform(0.2, 0.45)
    body = _Panel(
        pick(rng, [Shape.CUSHION, Shape.SOAP, Shape.SOAP]),
        np.array([0, 0, waist]),
        np.array([width, length, 2 * (belt - waist)]),
        turn(0, -rng.uniform(0, 0.035)),
        sill,
    )
    back, front = (np.array(cabin_ends) + rng.uniform((0, -0.05), (0.03, 0.02)) - 0.5) * length
    foot, boxy = waist + (belt - waist) * rng.uniform(0, 0.4), style in ("estate", "suv", "van")
    cabin = _Panel(
        pick(rng, [Shape.CUSHION, Shape.SOAP] if boxy else [Shape.SPHERE, Shape.PEBBLE, Shape.PEBBLE, Shape.CUSHION]),
        np.array([0, (back + front) / 2, foot]),
        np.array([width * rng.uniform(0.88, 0.97), front - back, 2 * (height - foot)]),
        turn(0, -rng.uniform(0, 0.04)),
        foot,
    )
    parts = [body.skin(paint, 0), cabin.skin(paint, 0), *_glazing(rng, cabin, belt, height)]
    parts += _trim(rng, body, belt) + _wheels(rng, length, width, wheel)
    for side in -1, 1:
        mirror = side * (width / 2 + 0.02), front - 0.5, belt + 0.05
        parts += [solid(Shape.SPHERE, mirror, (0.24, 0.1, 0.15), pick(rng, [paint, TRIM]))]
    return VehicleModel(joined(parts), length, width, height)


def _glazing(rng: Rng, cabin: _Panel, belt: float, height: float) -> list[Solids]:
    tint = random_colour(rng, (0.4, 0.65), (0, 0.35), (0.03, 0.25))
    glass = Material(tint, tint * rng.uniform(0.2, 2.5), Pattern.SHAPES.pick(rng), 2.5, gloss=rng.uniform(0.1, 1))
    (half_width, half_length, _), middle = cabin.size / 2, cabin.centre[1]
    heights = belt + rng.uniform(-0.03, 0.06), height - rng.uniform(0.08, 0.2)
    screen, pillar = half_width * rng.uniform(0.62, 0.78), middle + rng.uniform(-0.2, 0.1)
    rear, fore = middle - half_length * rng.uniform(0.5, 0.8), middle + half_length * rng.uniform(0.62, 0.75)
    return [
        cabin.skin(glass, x=(-screen, screen), z=heights),
        cabin.skin(glass, y=(rear, pillar - 0.04), z=heights),
        cabin.skin(glass, y=(pillar + 0.04, fore), z=heights),
    ]


def _trim(rng: Rng, body: _Panel, belt: float) -> list[Solids]:
    (half, nose, _), sill = body.size / 2, body.floor
    tail = Material(random_colour(rng, (-0.02, 0.02), (0.7, 1), (0.3, 0.85)), glow=pick(rng, [0, 0.1, 0.8]), gloss=0.3)
    head = Material(np.full(3, rng.uniform(0.4, 0.9)), (0.2, 0.2, 0.2), Pattern.DOTS.pick(rng), 0.4, gloss=0.5)
    head = replace(head, glow=pick(rng, [0, 0.1, 0.9]))
    plate = Material(pick(rng, [(0.95,) * 3] * 3 + [(0.95, 0.8, 0.15)]), (0.25,) * 3, Pattern.STRIPES.pick(rng), 0.6)
    inner, rise = half * rng.uniform(0.35, 0.65), belt - sill
    parts = [body.skin(TRIM, 0.005, z=(sill, sill + rng.uniform(0.03, 0.25)))]
    if rng.random() < 0.3:  # a rubbing strip, a stripe or a second colour
        low = sill + rise * rng.uniform(0.2, 0.7)
        second = pick(rng, [TRIM, Material(random_paint(rng), gloss=0.3)])
        parts += [body.skin(second, 0.004, z=(low, low + pick(rng, [0.05, 0.05, 0.4])))]
    for end, lamp, share in (-1, tail, rng.uniform(0.55, 0.72)), (1, head, rng.uniform(0.45, 0.55)):
        level, ends = sill + rise * share, (end * (nose - rng.uniform(0.3, 0.6)), end * 9)
        heights = level, level + rng.uniform(0.1, 0.22 if end < 0 else 0.16)
        parts += [body.skin(lamp, 0.012, (side * inner, side * 9), ends, heights) for side in (-1, 1)]
        foot, wide = sill + rise * rng.uniform(0.15, 0.6 if end < 0 else 0.3), rng.uniform(0.15, 0.26)
        parts += [body.skin(plate, 0.02, (-wide, wide), ends, (foot, foot + 0.12))]
    return [
        *parts,
        body.skin(TRIM, 0.01, (0.05 - inner, inner - 0.05), ends, (level - rng.uniform(0, 0.25), level + 0.1)),
    ]


def _wheels(rng: Rng, length: float, width: float, radius: float) -> list[Solids]:
    hub = Material(np.full(3, rng.uniform(0.15, 0.85)), (0.05,) * 3, Pattern.DOTS.pick(rng), rng.uniform(0.2, 0.4))
    axle, rim, track = length * rng.uniform(0.29, 0.325), rng.uniform(0.55, 0.75), width / 2 - 0.135
    parts = [block((0.1 - track, track - 0.1), (-axle, axle), (radius / 2, radius), RUBBER)]
    for y in -axle, axle:
        for side in -1, 1:
            for share, thickness, material in (1.0, 0.23, RUBBER), (rim, 0.25, hub):
                size = 2 * radius * share, 2 * radius * share, thickness
                parts += [solid(Shape.CYLINDER, (side * track, y, radius), size, material, UPRIGHT_WHEEL)]
    return parts
