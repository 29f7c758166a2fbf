"""A whole street: a road with its traffic and surroundings, and the truth about it."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from viewsmith.geometry import Array, Footprint
from viewsmith.scenes.caster import Rendering
from viewsmith.scenes.patterns import VARIANTS, Pattern
from viewsmith.scenes.scene import Scene
from viewsmith.scenes.seeds import Rng, Split, pick, stream
from viewsmith.scenes.solids import Material, Shape, Solids, block, joined, placed, solid, stretched, turn
from viewsmith.scenes.streets.coachwork import random_car
from viewsmith.scenes.streets.markings import GroundMap
from viewsmith.scenes.streets.props import SEGMENT_M, bridge, building, foliage, frontage, random_prop
from viewsmith.scenes.streets.road import BAY_M, BAY_ROWS_M, Road, Side, plan_road, plan_test_track
from viewsmith.scenes.streets.terrain import Terrain, plan_terrain
from viewsmith.scenes.streets.vehicles import VARIANTS as VEHICLE_VARIANTS
from viewsmith.scenes.streets.vehicles import VehicleModel, random_paint, random_vehicle, vehicle_model
from viewsmith.scenes.streets.weather import ANY_WEATHER, Weather, street_lighting, weather_surfaces

FURNISHED_M, BEDROCK_M = 75.0, -40.0
TEST_TRACK_SHARE, CURVED_SHARE = 0.18, 0.62
CAMERA_CLEARANCE = -1.1, 1.1, -3.0, 3.2
BOUNDARIES = {
    "town": [None, None, None, "wall", "fence"],
    "suburb": [None, "hedge", "wall", "fence"],
    "country": [None, None, None, "rail", "fence", "hedge"],
    "motorway": [None, "rail", "rail", "wall"],
    "car park": [None, "hedge", "fence", "wall"],
}


class Label(IntEnum):
    SKY = 0
    GROUND = 1
    VEHICLE = 2
    OBSTACLE = 3


@dataclass(frozen=True)
class Street:
    """The camera belongs above the origin, looking along +y."""

    scene: Scene
    road: Road
    thing_labels: Array
    vehicles: dict[int, Footprint]
    """By their number among the scene's things."""
    vehicle_heights: dict[int, float]
    terrain: Terrain | None
    """None where the ground is flat."""

    def labels(self, rendering: Rendering) -> Array:
        return np.append(self.thing_labels, Label.SKY).astype(np.uint8)[rendering.things]


def make_street(split: Split, number: int, *, seed: int = 0, clear_lane_m: float = 0.0, wild: bool = False) -> Street:
    """`clear_lane_m` keeps that much of the camera's lane free, for a camera that drives along it.

    A `wild` street has hills, curved cars, clutter, dirt, and any weather or time of day; or it is a bare, flat test
    track, whose vehicles are of any size and may cast no shadow.
    """
    rng = stream(f"streets {split}", seed, number)
    track = wild and rng.random() < TEST_TRACK_SHARE
    road = plan_test_track(rng) if track else plan_road(rng)
    if wild and road.setting in ("town", "suburb") and rng.random() < 0.25:  # an old, narrow street
        left, right = (replace(side, pavement=side.pavement / 3) for side in road.sides)
        road = replace(road, sides=(left, right))
    terrain = plan_terrain(rng, road) if wild and not track else None
    builder = _Builder(rng, road, terrain, clear_lane_m, wild)
    builder.add_traffic()
    if not track or rng.random() < 0.3:
        for side in road.sides:
            builder.add_parked(side)
            builder.add_roadside(side)
        builder.add_road_users()
        builder.add_skyline()
    if terrain:
        builder.add_wilderness()
    weather: Weather = pick(rng, ANY_WEATHER) if terrain else "sun" if rng.random() < 0.65 else "overcast"
    lighting = street_lighting(rng, "shadowless" if builder.shadowless else weather)
    paint = builder.ground.paint()
    scene = Scene.of(builder.things, lighting, paint._replace(relief=terrain.relief) if terrain else paint)
    if terrain:
        weather_surfaces(rng, scene.solids, weather)
    return Street(scene, road, np.array(builder.labels), builder.vehicles, builder.vehicle_heights, terrain)


class _Builder:
    def __init__(self, rng: Rng, road: Road, terrain: Terrain | None, clear_lane_m: float, wild: bool) -> None:
        self.rng, self.road, self.terrain, self.ground, self.wild = rng, road, terrain, GroundMap(road, rng), wild
        self.track = wild and not terrain
        self.shadowless = self.track and rng.random() < 0.65
        # The ground blends a pattern with the next one, so it never takes the last of a kind.
        grain = pick(rng, [Pattern.GRAIN, Pattern.GRAIN, Pattern.BLOTCHES]) * VARIANTS + int(rng.integers(VARIANTS - 1))
        earth = Material((1, 1, 1), pattern=grain, pattern_size=rng.uniform(2, 6))
        top = BEDROCK_M if terrain else 0
        self.things = [block((-3e3, 3e3), (-3e3, 3e3), (top - 1, top), earth)]
        self.labels = [Label.GROUND]
        self.vehicles: dict[int, Footprint] = {}
        self.vehicle_heights: dict[int, float] = {}
        left, right, back, front = CAMERA_CLEARANCE
        self.taken = [(left, right, back, front + rng.uniform(0, 6) + clear_lane_m)]

    def add_traffic(self) -> None:
        rng, gap = self.rng, pick(self.rng, [10, 25, 40, 80, 200])
        for centre, opposed in self.road.lanes:
            along = rng.uniform(-4, 4) + rng.exponential(gap)
            while along < FURNISHED_M:
                swerve = rng.normal(0, 0.02 if rng.random() < 0.9 else 0.25)
                self._add_vehicle(self._vehicle(), centre + rng.normal(0, 0.25), along, math.pi * opposed + swerve)
                along += 6 + rng.exponential(gap)
        if self.road.junction:
            for _ in range(rng.integers(4)):
                heading = pick(rng, [-1, 1]) * math.pi / 2 + rng.normal(0, pick(rng, [0.03, 0.5]))
                start, end = self.road.junction
                self._add_vehicle(self._vehicle(), rng.uniform(-14, 14), rng.uniform(start + 1.3, end - 1.3), heading)

    def add_parked(self, side: Side) -> None:
        rng, full = self.rng, self.rng.uniform(0.1, 1)
        if self.road.setting == "car park":
            rows = np.arange(BAY_ROWS_M / 2, side.margin, BAY_ROWS_M)
            bays = [(side.outwards(-row), along, math.pi / 2) for row in rows for along in np.arange(0.5, 17) * BAY_M]
        elif side.pavement and side.margin > 2:
            bays = [
                (side.outwards(rng.normal(-1, 0.15)), along, 0) for along in np.cumsum(rng.uniform(4.9, 6.8, 11)) - 5
            ]
        else:
            bays = [(side.outwards(rng.uniform(1, 7)), rng.uniform(5, 45), pick(rng, [0, 0.8, math.pi / 2]))] * (
                rng.random() < 0.4
            )
        for across, along, heading in bays:
            if rng.random() < full and not self.road.crosses_junction(along - 2, along + 2):
                heading += math.pi * (rng.random() < 0.5 - 0.3 * side.sign) + rng.normal(0, 0.025)
                self._add_vehicle(self._vehicle(parked=True), across, along, heading)

    def add_roadside(self, side: Side) -> None:
        rng, setting = self.rng, self.road.setting
        if side.pavement and not self.terrain:
            self._add_row("kerb", side.outwards(0.09), 1.0, Label.GROUND)
        if boundary := pick(rng, BOUNDARIES[setting]):
            self._add_row(
                "barrier" if self.wild and boundary in ("rail", "fence") and rng.random() < 0.5 else boundary,
                side.outwards(side.pavement + rng.uniform(0.4, 1.2)),
                pick(rng, [1, 1, 0.7]),
                Label.OBSTACLE,
            )
        if setting in ("town", "suburb") or rng.random() < 0.2:
            along, setback = (
                rng.uniform(-8, 2),
                side.pavement + (rng.uniform(0.2, 2) if setting == "town" else rng.uniform(3, 10)),
            )
            while along < FURNISHED_M + 25:
                depth, length, height = rng.uniform((7, 7, 3.2), (12, 18, 18 if setting == "town" else 8))
                across = side.outwards(setback + rng.uniform(0, 1) + depth / 2)
                if not self.road.crosses_junction(along, along + length) and self._claim(
                    across, along + length / 2, depth, length
                ):
                    parts = [part(rng, depth, length, height) for part in (building, frontage)[: 1 + self.wild]]
                    self._add(joined(parts), across, along + length / 2, reach=depth / 2)
                along += length + (rng.exponential(1) if setting == "town" else rng.uniform(2, 12))
        wooded = pick(rng, [0, 0.3, 1]) * (0.5 if setting == "town" else 1)
        for kind, count, nearest, furthest in (
            ("tree", 14 * wooded, 0.8 if side.pavement else 2.5, 14),
            ("bush", 8 * wooded, side.pavement + 1.5, 10),
            ("pole", 3, 0.3, 1.2),
            ("crate", 2 * bool(side.pavement), 0.7, side.pavement + 1),
            ("person", 1.5 * bool(side.pavement), 0.3, side.pavement + 0.3),
        ):
            for _ in range(rng.poisson(count)):
                along = rng.uniform(0, FURNISHED_M)
                if not self.road.crosses_junction(along, along):
                    self._add_prop(kind, side.outwards(nearest + (furthest - nearest) * rng.random() ** 2), along)

    def add_road_users(self) -> None:
        rng, (left, right) = self.rng, self.road.sides
        if self.road.setting != "motorway":
            for kind in ["person"] * rng.poisson(0.3) + ["cyclist"] * rng.poisson(0.25):
                self._add_prop(kind, rng.uniform(left.kerb, right.kerb), rng.uniform(4, 40))
        if rng.random() < 0.08:
            across, along, drift = rng.uniform(left.kerb, right.kerb), rng.uniform(4, 25), rng.normal(0, 0.3)
            for step in range(rng.integers(1, 8)):
                self._add_prop("cone", across + drift * step, along + 2.5 * step)

    def add_skyline(self) -> None:
        """Far woods and hills, which hide the true horizon as they do in most real pictures."""
        rng, leaves = self.rng, foliage(self.rng, 0)
        material = Material(leaves.colour, leaves.second_colour, leaves.pattern, 40)
        for _ in range(pick(rng, [0, 3, 8, 8])):
            bearing, distance = rng.uniform(-1, 1), rng.uniform(150, 500)
            x, y = distance * math.sin(bearing), distance * math.cos(bearing)
            centre = x, y, self.terrain.height(x, y) if self.terrain else 0
            self.things.append(
                solid(Shape.SPHERE, centre, distance * rng.uniform((0.2, 0.2, 0.03), (0.9, 0.4, 0.2)), material)
            )
            self.labels.append(Label.OBSTACLE)

    def add_wilderness(self) -> None:
        rng, road = self.rng, self.road
        for side in road.sides:
            if rng.random() < 0.2:
                kind = pick(rng, ["barrier", "barrier", "fence", "hedge"])
                self._add_row(kind, side.outwards(side.pavement + rng.uniform(1.6, 7)), 1, Label.OBSTACLE)
            thicket = pick(rng, [0, 4, 25])
            for kind, count, reach in (
                ("bush", thicket, 6),
                ("tree", thicket / 2, 12),
                ("crate", pick(rng, [0, 5]), 4),
                ("pole", 2, 3),
                ("junk", pick(rng, [0, 1, 4]), 6),
                ("weeds", pick(rng, [0, 0, 3, 20]), 5),
            ):
                for along in rng.uniform(2, 60, rng.poisson(count)):
                    if not road.crosses_junction(along - 1, along + 1):
                        self._add_prop(kind, side.outwards(side.pavement + 1 + reach * rng.random() ** 2), along)
        for _ in range(pick(rng, [0, 10, 25])):
            across, along = rng.uniform(-70, 70), rng.uniform(60, 140)
            if abs(across) > 14:
                house = rng.random() < (0.6 if road.setting == "town" else 0.1)
                far = (
                    building(rng, *rng.uniform((8, 8, 4), (25, 25, 22)))
                    if house
                    else placed(random_prop(rng, "tree"), (0, 0, -4), np.eye(3), 2)
                )
                self._add(far, across, along)
        if rng.random() < 0.06:
            self._add(bridge(rng), 0, rng.uniform(15, 70))
        if road.setting != "motorway" and rng.random() < 0.3:
            for _ in range(rng.integers(1, 6)):
                self._add_prop(
                    pick(rng, ["person", "person", "cyclist", "crate"]), rng.normal(0, 4), rng.uniform(4, 30)
                )
        self.ground.add_stains()

    def _claim(self, across: float, along: float, width: float, length: float) -> bool:
        """Reserve a patch of ground, unless something stands there already."""
        patch = left, right, back, front = (
            across - width / 2,
            across + width / 2,
            along - length / 2,
            along + length / 2,
        )
        if any(left < other[1] and other[0] < right and back < other[3] and other[2] < front for other in self.taken):
            return False
        self.taken.append(patch)
        return True

    def _add(
        self,
        solids: Solids,
        across: float,
        along: float,
        heading: float = 0,
        label: Label = Label.OBSTACLE,
        paint: Array | None = None,
        reach: float = 0,
    ) -> None:
        """On a slope, the thing sinks until it meets the ground `reach` to either side."""
        x, y, direction = self.road.to_world(across, along)
        z, rotation = 0.0, turn(2, direction + heading)
        if self.terrain:
            z = min(self.terrain.height(across + offset, y) for offset in (-reach, reach))
            rotation = (self.terrain.plumb if label == Label.OBSTACLE else self.terrain.lie(across, y)) @ rotation
        self.things.append(placed(solids, (x, y, z), rotation, paint=paint))
        self.labels.append(label)

    def _add_prop(self, kind: str, across: float, along: float) -> None:
        if self._claim(across, along, 0.7, 0.7):
            heading = (
                self.rng.normal(0, 0.3) if kind in ("pole", "cyclist", "weeds") else self.rng.uniform(0, 2 * math.pi)
            )
            self._add(random_prop(self.rng, kind), across, along, heading)

    def _add_row(self, kind: str, across: float, kept: float, label: Label) -> None:
        piece = random_prop(self.rng, kind)
        for along in np.arange(0, FURNISHED_M, SEGMENT_M / (1 - self.road.curvature * across)):
            free = (
                not self.road.crosses_junction(along - SEGMENT_M / 2, along + SEGMENT_M / 2)
                and self.rng.random() < kept
            )
            if free and (label == Label.GROUND or self._claim(across, along, 0.3, SEGMENT_M / 2)):
                self._add(piece, across, along, label=label)

    def _vehicle(self, *, parked: bool = False) -> VehicleModel:
        rng = self.rng
        model = random_car(rng) if self.wild and rng.random() < CURVED_SHARE else random_vehicle(rng, parked=parked)
        if self.wild and not parked and rng.random() < 0.07:
            model = vehicle_model(pick(rng, ["lorry", "artic"]), int(rng.integers(VEHICLE_VARIANTS)))
        if not self.track:
            return model
        stretch = rng.uniform(0.72, 1.08) * rng.uniform((0.92, 0.85, 0.88), 1.08)
        width, length, height = (stretch * (model.width, model.length, model.height)).tolist()
        return VehicleModel(stretched(model.solids, stretch), length, width, height)

    def _add_vehicle(self, model: VehicleModel, across: float, along: float, heading: float) -> None:
        outline = Footprint(across, along, model.length, model.width, math.degrees(heading)).corners()
        if self._claim(across, along, *np.ptp(outline, axis=0) + 0.15):
            x, y, direction = self.road.to_world(across, along)
            degrees = (math.degrees(direction + heading) + 180) % 360 - 180
            self.vehicle_heights[len(self.things)] = model.height
            self.vehicles[len(self.things)] = Footprint(x, y, model.length, model.width, degrees)
            self._add(model.solids, across, along, heading, Label.VEHICLE, random_paint(self.rng))
            if not self.shadowless:
                self.ground.darken(outline, self.rng.uniform(0.5, 0.9))
