"""The light of a street."""

import math
from typing import Literal

import numpy as np

from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.scene import Lighting, vector
from viewsmith.scenes.seeds import Rng, random_colour

Weather = Literal["sun", "overcast"]
SUN_DISTANCE = 1e6


def street_lighting(rng: Rng, weather: Weather) -> Lighting:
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
        *map(vector, (sun * SUN_DISTANCE, direct, ambient, horizon, zenith)),  # type: ignore[arg-type]
        clouds=max(rng.uniform(-0.2, 0.7), 0.0),
        cloud_pattern=Pattern.BLOTCHES.pick(rng),
        visibility=rng.uniform(300, 2500),
    )
