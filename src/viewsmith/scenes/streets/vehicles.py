"""Vehicles, built facing +y with the middle of their footprint at the origin."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from viewsmith.geometry import Array
from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.seeds import Rng, pick, random_colour, stream
from viewsmith.scenes.solids import Cut, Material, Shape, Solids, block, joined, rod, solid, turn

VARIANTS = 96
SHARES = {
    "saloon": 0.3,
    "hatchback": 0.3,
    "suv": 0.17,
    "van": 0.1,
    "pickup": 0.05,
    "lorry": 0.055,
    "bus": 0.025,
}
# Ranges of length, width and height in metres.
SIZES = {
    "saloon": ((4.2, 4.9), (1.7, 1.86), (1.36, 1.5)),
    "hatchback": ((3.4, 4.4), (1.58, 1.8), (1.42, 1.58)),
    "suv": ((4.2, 4.9), (1.78, 1.95), (1.6, 1.85)),
    "van": ((4.5, 5.9), (1.85, 2.05), (1.9, 2.5)),
    "pickup": ((4.8, 5.7), (1.8, 2.0), (1.7, 1.95)),
    "lorry": ((5.5, 10), (2.15, 2.5), (2.7, 3.8)),
    "artic": ((12.5, 16.5), (2.45, 2.55), (3.5, 4)),
    "bus": ((9, 12), (2.4, 2.55), (2.9, 3.3)),
}
# Shares of the length, from the back: the cabin's foot at each end, then the roof's two ends.
CABINS = {
    "saloon": (0.13, 0.75, 0.3, 0.57),
    "hatchback": (0.015, 0.77, 0.13, 0.57),
    "suv": (0.015, 0.73, 0.08, 0.59),
    "van": (0.008, 0.86, 0.025, 0.72),
    "pickup": (0.36, 0.75, 0.39, 0.62),
    "bus": (0.002, 0.998, 0.01, 0.98),
}
RUBBER = Material((0.06, 0.06, 0.065))
TRIM = Material((0.11, 0.11, 0.12), gloss=0.1)
UPRIGHT_WHEEL = turn(1, np.pi / 2)


@dataclass(frozen=True)
class VehicleModel:
    solids: Solids
    length: float
    width: float
    height: float


def random_vehicle(rng: Rng, *, parked: bool = False) -> VehicleModel:
    while True:
        kind = str(rng.choice(list(SHARES), p=list(SHARES.values())))
        if not parked or kind not in ("lorry", "bus"):
            return vehicle_model(kind, int(rng.integers(VARIANTS)))


def random_paint(rng: Rng) -> Array:
    if rng.random() < 0.55:  # most cars are black, silver or white
        return random_colour(rng, (0.5, 0.7), (0, 0.1), pick(rng, [(0.04, 0.2), (0.25, 0.75), (0.8, 1)]))
    return random_colour(rng, pick(rng, [(-0.03, 0.03), (0.55, 0.68), (0, 1)]), (0.4, 0.95), (0.2, 0.9))


def _chamfers(axis: int, other: int, depth: float, other_depth: float) -> list[Cut]:
    """Cut off the four edges of the unit box between two axes, this deep along each."""
    normals = np.zeros((2, 3))
    normals[:, axis], normals[:, other] = 1 / depth, (1 / other_depth, -1 / other_depth)
    limit = 1 / depth + 1 / other_depth - 1
    return [(normal, -limit, limit) for normal in normals]


def _lean(axis: int, sign: int, top: float, foot_height: float = -1) -> Cut:
    """Lean one face of the unit box inwards, from `foot_height` up to `top` along that axis."""
    normal = np.zeros(3)
    normal[axis], normal[2] = sign, (1 - sign * top) / (1 - foot_height)
    return normal, -1e3, sign * top + normal[2]


@cache
def vehicle_model(kind: str, variant: int) -> VehicleModel:
    rng = stream(f"vehicle {kind}", variant)
    length, width, height = (rng.uniform(*limits) for limits in SIZES[kind])
    paint = Material((1, 1, 1), gloss=rng.uniform(0.1, 0.6), bulge=rng.uniform(0.2, 0.7), takes_paint=True)
    tint = random_colour(rng, (0.45, 0.62), (0, 0.35), (0.05, 0.2))
    glass = Material(
        tint,
        tint * rng.uniform(0.3, 2.2),
        Pattern.SHAPES.pick(rng),
        2.5,
        gloss=rng.uniform(0.2, 0.8),
        bulge=0.3,
    )
    heavy = kind in ("lorry", "artic", "bus")
    wheel = rng.uniform(0.42, 0.5) if heavy else rng.uniform(0.29, 0.33) + 0.05 * (height > 1.6)
    sill, belt = wheel * rng.uniform(0.55, 0.8), 1.35 if heavy else min(height * rng.uniform(0.6, 0.68), 1.25)
    size = length, width, height
    if kind in ("lorry", "artic"):
        parts = _lorry(rng, size, paint, glass)
    else:
        cuts = [
            *_chamfers(0, 1, rng.uniform(0.25, 0.45), 0.5 / length),
            _lean(0, 1, 0.9, 0.4),
            _lean(0, -1, -0.9, 0.4),
        ]
        cuts += [] if heavy else [_lean(1, 1, 2 * CABINS[kind][1] - 1, rng.uniform(0.3, 0.7))]
        parts = [block((-width / 2, width / 2), (-length / 2, length / 2), (sill, belt), paint, cuts)]
        parts += _cabin(rng, kind, size, belt, paint, glass)
    parts += _fittings(rng, size, wheel, sill, belt)
    return VehicleModel(joined(parts), *size)


def _cabin(
    rng: Rng, kind: str, size: tuple[float, float, float], belt: float, paint: Material, glass: Material
) -> list[Solids]:
    length, width, height = size
    back, front, roof_back, roof_front = (
        np.array(CABINS[kind]) + np.array([0, 1, 1, 1]) * rng.uniform(-0.025, 0.002) * (kind != "bus") - 0.5
    ) * length
    roof_back = max(roof_back, back + 0.03)
    foot, top = (
        width * 0.45,
        width * (0.44 if kind == "bus" else 0.4 if kind == "van" else rng.uniform(0.31, 0.36)),
    )
    eaves = height - (0.5 if kind == "bus" else 0.06)
    ends = [(2 * end - back - front) / (front - back) for end in (roof_back, roof_front)]
    sides = [_lean(0, 1, top / foot), _lean(0, -1, -top / foot)]
    parts = [
        block(
            (-foot, foot),
            (back, front),
            (belt, eaves),
            glass,
            [*sides, _lean(1, -1, ends[0]), _lean(1, 1, ends[1])],
        )
    ]
    roof = _chamfers(0, 1, 0.15, 0.08)
    parts += [
        block(
            (-top - 0.03, top + 0.03),
            (roof_back - 0.04, roof_front + 0.04),
            (eaves - 0.02, height),
            paint,
            roof,
        )
    ]
    if kind == "van" and rng.random() < 0.6:
        parts += [block((-foot - 0.02, foot + 0.02), (back - 0.01, roof_front - 0.7), (belt, eaves), paint, sides)]
    elif kind == "pickup":
        parts += [block((-foot + 0.08, foot - 0.08), (0.15 - length / 2, back - 0.08), (belt - 0.1, belt + 0.01), TRIM)]
    elif rng.random() < 0.15:
        parts += [block((-0.4, 0.4), (roof_front - 0.7, roof_front - 0.2), (eaves, height + 0.005), glass)]
    middle = (roof_back + roof_front) / 2
    for sign in -1, 1:
        for low, high, radius in (
            (back + 0.03, roof_back, 0.065),
            (middle, middle, 0.045),
            (front - 0.03, roof_front, 0.04),
        ):
            parts += [rod((sign * (foot - 0.02), low, belt), (sign * (top - 0.01), high, eaves), radius, paint)]
        parts += [
            block(
                (sign * foot, sign * (width / 2 + 0.1)),
                (front - 0.45, front - 0.35),
                (belt, belt + 0.12),
                paint,
            )
        ]
    return parts


def _lorry(rng: Rng, size: tuple[float, float, float], paint: Material, glass: Material) -> list[Solids]:
    length, width, height = size
    across, nose, cab = (-width / 2, width / 2), length / 2, min(height, rng.uniform(2.2, 3))
    colour = pick(rng, [np.full(3, rng.uniform(0.6, 0.95)), random_paint(rng)])
    pattern = pick(rng, [Pattern.STRIPES, Pattern.SHAPES, Pattern.BLOTCHES]).pick(rng)
    load = Material(colour, colour * rng.uniform(0.5, 1), pattern, rng.uniform(2, 5))
    return [
        block(across, (nose - 1.8, nose), (0.45, cab), replace(paint, bulge=0.1), [_lean(1, 1, 0.6, 0)]),
        block(
            (-width / 2 - 0.01, width / 2 + 0.01),
            (nose - 1.1, nose - 0.02),
            (cab * 0.62, cab * 0.9),
            glass,
            [_lean(1, 1, 0.6)],
        ),
        block(across, (-nose, nose - 1.95), (1.0, height if rng.random() < 0.8 else 1.7), load),
        block((-width * 0.45, width * 0.45), (0.05 - nose, nose - 1), (0.45, 1.0), TRIM),
    ]


def _fittings(rng: Rng, size: tuple[float, float, float], wheel: float, sill: float, belt: float) -> list[Solids]:
    """Wheels, bumpers, lights and plates."""
    length, width, _ = size
    nose, half = length / 2, width / 2
    hub = Material(np.full(3, rng.uniform(0.15, 0.8)), (0.05, 0.05, 0.05), Pattern.DOTS.pick(rng), 0.3)
    tail_light = Material(
        random_colour(rng, (-0.02, 0.02), (0.75, 1), (0.35, 0.85)), glow=pick(rng, [0, 0.1, 0.8]), gloss=0.2
    )
    head_light = Material((0.8, 0.82, 0.85), glow=pick(rng, [0, 0.1, 0.9]), gloss=0.4)
    plate = Material(
        pick(rng, [(0.95, 0.95, 0.95)] * 3 + [(0.95, 0.8, 0.15)]),
        (0.3, 0.3, 0.3),
        Pattern.STRIPES.pick(rng),
        0.6,
    )
    lamp_in, lamp_tall, plate_at = (
        half * rng.uniform(0.35, 0.65),
        rng.uniform(0.1, 0.26),
        rng.uniform(sill + 0.15, belt - 0.3),
    )
    lamp, axle, plate_half = (
        sill + (belt - sill) * 0.55,
        nose - rng.uniform(0.16, 0.2) * length,
        rng.uniform(0.15, 0.26),
    )
    parts = [block((-lamp_in, lamp_in), (nose - 0.2, nose + 0.008), (lamp - 0.12, lamp + 0.06), TRIM)]
    for end in -1, 1:
        bumper = (sill - 0.04, sill + rng.uniform(0.05, 0.28))
        parts += [
            block(
                (-half * 0.9, half * 0.9),
                (end * (nose - 0.5), end * (nose + 0.012)),
                bumper,
                TRIM,
                _chamfers(0, 1, 0.25, 0.8),
            )
        ]
        foot = plate_at if end < 0 else sill + 0.12
        parts += [
            block(
                (-plate_half, plate_half),
                (end * (nose - 0.1), end * (nose + 0.02)),
                (foot, foot + 0.12),
                plate,
            )
        ]
        for side in -1, 1:
            heights = (belt - 0.1 - lamp_tall, belt - 0.1) if end < 0 else (lamp - 0.05, lamp + 0.1)
            ends = end * (nose - 0.3), end * (nose + 0.004)
            corner: Cut = ((side, end, 0), -9, 1.3)
            parts += [
                block(
                    (side * lamp_in, side * half * 0.95),
                    ends,
                    heights,
                    tail_light if end < 0 else head_light,
                    [corner],
                )
            ]
            for radius, inset, material in (wheel, 0.105, RUBBER), (wheel * 0.62, 0.095, hub):
                centre = side * (half - inset), end * axle, wheel
                parts += [solid(Shape.CYLINDER, centre, (2 * radius, 2 * radius, 0.23), material, UPRIGHT_WHEEL)]
    return parts
