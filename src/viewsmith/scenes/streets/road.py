"""The plan of a road. Its coordinates are metres `across` (to the right) and `along` an arc from the origin."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from viewsmith.scenes.seeds import Rng, pick

Setting = Literal["town", "suburb", "country", "motorway", "car park"]
SETTINGS: tuple[Setting, ...] = ("town", "suburb") * 3 + ("country", "motorway") * 2 + ("car park",)
PERIOD_M = 102.4
"""The paint repeats after this length."""
BAY_M, BAY_ROWS_M = 2.6, 5.0


@dataclass(frozen=True)
class Side:
    sign: int
    """-1 on the left, 1 on the right."""
    lanes_end: float
    margin: float
    """A hard shoulder, or room to park."""
    pavement: float

    @property
    def kerb(self) -> float:
        return self.outwards(0)

    def outwards(self, distance: float) -> float:
        """Return `across` at this distance beyond the kerb."""
        return self.lanes_end + self.sign * (self.margin + distance)


@dataclass(frozen=True)
class Road:
    setting: Setting
    curvature: float
    heading: float
    lane_width: float
    lanes: list[tuple[float, bool]]
    """Each lane's centre from left to right, and whether its traffic is oncoming."""
    sides: tuple[Side, Side]
    junction: tuple[float, float] | None
    """Where a crossing road starts and ends."""

    def to_world(self, across: float, along: float) -> tuple[float, float, float]:
        """Return x, y, and the road's direction there in radians left of +y."""
        x, y, bend = across, along, self.curvature * along
        if self.curvature:
            radius = 1 / self.curvature - across
            x, y = 1 / self.curvature - radius * math.cos(bend), radius * math.sin(bend)
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return cos * x - sin * y, sin * x + cos * y, self.heading - bend

    def crosses_junction(self, start: float, end: float) -> bool:
        return self.junction is not None and start < self.junction[1] + 2 and end > self.junction[0] - 2


def plan_test_track(rng: Rng) -> Road:
    """A broad road, often tightly bent, as simulators and proving grounds have."""
    road, width, own = plan_road(rng), rng.uniform(3, 4), int(rng.integers(1, 5))
    directions = [True] * pick(rng, [0, own, own]) + [False] * own
    left = -(len(directions) - rng.integers(own) - 0.5) * width + rng.normal(0, 0.4)
    margin, pavement = rng.uniform(0.1, 1), pick(rng, [0, rng.uniform(1, 4)])
    return replace(
        road,
        setting="country",
        curvature=pick(rng, [-1, 0, 1]) / rng.uniform(25, 120),
        lane_width=width,
        lanes=[(left + (lane + 0.5) * width, opposed) for lane, opposed in enumerate(directions)],
        sides=(Side(-1, left, margin, pavement), Side(1, left + len(directions) * width, margin, pavement)),
    )


def plan_road(rng: Rng) -> Road:
    setting = pick(rng, SETTINGS)
    built_up, fast = setting in ("town", "suburb"), setting == "motorway"
    width = rng.uniform(3.4, 3.8) if fast else rng.uniform(2.8, 3.6)
    own = int(rng.integers(2, 5)) if fast else pick(rng, [1, 1, 2] if setting == "town" else [1, 1, 1, 1, 2])
    oncoming = pick(rng, [0, 0, 0, 2]) if fast else pick(rng, [0, 1, 1, own, own])
    directions = [True] * oncoming + [False] * own
    if rng.random() < 0.2:  # left-hand traffic
        directions.reverse()
    camera_lane = pick(rng, [lane for lane, opposed in enumerate(directions) if not opposed])
    left = -(camera_lane + 0.5) * width + rng.normal(0, 0.35)

    def side(sign: int, lanes_end: float) -> Side:
        margin = pick(rng, [0.2, 2.1, 2.1]) if built_up else rng.uniform(0.3, 3 if fast else 0.8)
        pavement = rng.uniform(1.3, 4.5 if setting == "town" else 2.5) if built_up and rng.random() < 0.9 else 0
        return Side(sign, lanes_end, BAY_ROWS_M * pick(rng, [1, 2]) if setting == "car park" else margin, pavement)

    start = rng.uniform(6, 45)
    return Road(
        setting,
        curvature=0 if rng.random() < 0.55 else pick(rng, [-1, 1]) / rng.uniform(*((200, 900) if fast else (45, 300))),
        heading=rng.normal(0, 0.02 if rng.random() < 0.85 else 0.15),
        lane_width=width,
        lanes=[(left + (lane + 0.5) * width, opposed) for lane, opposed in enumerate(directions)],
        sides=(side(-1, left), side(1, left + len(directions) * width)),
        junction=(start, start + rng.uniform(6, 14)) if not fast and rng.random() < 0.25 else None,
    )
