"""The light of a street."""

import math
from typing import Literal

import numpy as np

from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.scene import Lighting, Vector, vector
from viewsmith.scenes.seeds import Rng, pick, random_colour
from viewsmith.scenes.solids import Solids

Weather = Literal["sun", "overcast", "hard sun", "wet", "dusk", "night", "shadowless"]
ANY_WEATHER: tuple[Weather, ...] = ("sun", "overcast", "hard sun") * 4 + ("hard sun", "wet", "dusk", "night")
SUN_DISTANCE = 1e6


def _harsher(rng: Rng, day: Lighting, weather: Weather) -> Lighting:
    def dimmed(colour: Vector, low: float, high: float) -> Vector:
        return vector(np.multiply(colour, rng.uniform(low, high)))

    if weather == "hard sun":
        low_sun = vector(np.multiply(day.position, (1, 1, rng.uniform(0.5, 1))))
        return day._replace(position=low_sun, colour=dimmed(day.colour, 1.3, 2), ambient=dimmed(day.ambient, 0.35, 0.8))
    warm = vector(random_colour(rng, (0.04, 0.14), (0.1, 0.6), (0.8, 1)))
    if weather == "dusk":
        low_sun = vector(np.multiply(day.position, (1, 1, 0.15)))
        return day._replace(position=low_sun, colour=warm, horizon=warm, zenith=dimmed(day.zenith, 0.3, 0.8))
    lamp, dark = (
        vector(rng.uniform((-5, 3, 4), (5, 18, 9))),
        dimmed(warm if rng.random() < 0.5 else day.zenith, 0.02, 0.2),
    )
    return day._replace(
        position=lamp,
        reach=rng.uniform(8, 25),
        colour=dimmed(warm, 0.7, 1.5),
        ambient=dimmed(day.ambient, 0.1, 0.5),
        horizon=dark,
        zenith=dark,
        clouds=0.0,
    )


def weather_surfaces(rng: Rng, solids: Solids, weather: Weather) -> None:
    """Dirty plain surfaces, vary their shine, wet the ground, and turn lamps on in the dark."""
    plain = (solids["pattern"] < 0) & (rng.random(len(solids)) < rng.random())
    solids["pattern"][plain] = pick(rng, [Pattern.BLOTCHES, Pattern.SHAPES, Pattern.LEAVES]).pick(rng)
    solids["pattern_size"][plain] = rng.uniform(1.5, 6)
    solids["second_colour"][plain] = solids["colour"][plain] * rng.uniform(0.4, 1) + rng.uniform(0, 0.2)
    solids["gloss"] = (solids["gloss"] * rng.uniform(0, 1.8)).clip(0, 1)
    solids["bulge"] *= rng.uniform(0.3, 2)
    if weather == "wet":
        solids["gloss"][0] = rng.uniform(0.1, 0.5)
    if weather in ("dusk", "night"):
        solids["glow"] *= 8


def street_lighting(rng: Rng, weather: Weather) -> Lighting:
    if weather in ("hard sun", "dusk", "night"):
        return _harsher(rng, street_lighting(rng, "sun"), weather)
    if weather == "shadowless":  # as simple simulators light things
        day, share = street_lighting(rng, "sun"), rng.uniform(0, 0.5)
        even = vector(np.full(3, rng.uniform(0.8, 1.2) - share / 2))
        return day._replace(colour=(0.0, 0.0, 0.0), ambient=even, headlight=share, visibility=1e4)
    bearing, rise = rng.uniform(0, 2 * math.pi), math.radians(rng.uniform(22, 75))
    sun = np.array([math.cos(bearing) * math.cos(rise), math.sin(bearing) * math.cos(rise), math.sin(rise)])
    warmth = 1 + rng.uniform(0, 0.12) * np.array([1, 0.2, -1.3])
    if weather == "sun":
        direct, ambient = rng.uniform(0.5, 0.95) * warmth, rng.uniform(0.3, 0.65) / warmth
        horizon, zenith = (
            random_colour(rng, (0.52, 0.6), (0.03, 0.25), (0.85, 1)),
            random_colour(rng, (0.55, 0.63), (0.2, 0.75), (0.7, 1)),
        )
    else:
        direct, ambient = np.zeros(3), rng.uniform(0.8, 1.2) * rng.normal(1, 0.02, 3)
        horizon = random_colour(rng, (0.5, 0.7), (0, 0.1), (0.7, 1))
        zenith = horizon * rng.uniform(0.75, 1.05)
    return Lighting(
        position=vector(sun * SUN_DISTANCE),
        colour=vector(direct),
        ambient=vector(ambient),
        horizon=vector(horizon),
        zenith=vector(zenith),
        clouds=max(rng.uniform(-0.2, 0.7), 0.0),
        cloud_pattern=Pattern.BLOTCHES.pick(rng),
        visibility=rng.uniform(300, 2500),
    )
