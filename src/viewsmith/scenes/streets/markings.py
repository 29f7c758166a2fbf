"""The ground of a street as a map in road coordinates: surfaces, markings and wear."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from viewsmith.geometry import Array
from viewsmith.scenes.scene import GroundPaint
from viewsmith.scenes.seeds import Rng, pick, random_colour
from viewsmith.scenes.streets.road import BAY_M, PERIOD_M, Road

ROWS, COLUMNS = 1024, 768
ACROSS_M, ALONG_M = 0.05, PERIOD_M / ROWS
EDGE_M = COLUMNS * ACROSS_M / 2
WHOLE = 0, PERIOD_M
ARROW = np.array([(-0.08, 0), (0.08, 0), (0.08, 2.6), (0.35, 2.6), (0, 4.2), (-0.35, 2.6), (-0.08, 2.6)])

Span = Sequence[float]


def surface(colour: Array, grain: float) -> list[float]:
    return [*(np.clip(colour, 0, 1) * 255), grain * 255]


class GroundMap:
    def __init__(self, road: Road, rng: Rng) -> None:
        self.road, self.rng = road, rng
        self.rgba = np.empty((ROWS, COLUMNS, 4), np.uint8)
        self.tar = rng.uniform(0.22, 0.62) * (
            1 + rng.normal(0, 0.035) * np.array([1, 0, -1.3]) + rng.normal(0, 0.01, 3)
        )
        self.grain = rng.uniform(0.08, 0.5)
        self.asphalt = surface(self.tar, self.grain)
        wear = rng.uniform(0, 0.45)
        self.white = surface(0.95 * (1 - wear) + self.tar * wear, wear)
        self.yellow = surface(np.array([0.95, 0.76, 0.2]) * (1 - wear) + self.tar * wear, wear)
        self._lay_surfaces()
        if road.setting == "motorway" or rng.random() < 0.8:
            self._mark_lanes()
        self._mark_bays()
        if road.junction:
            self._lay_junction(*road.junction)
        self._add_wear()

    def paint(self) -> GroundPaint:
        return GroundPaint.from_map(self.rgba, ACROSS_M, ALONG_M, self.road.curvature, self.road.heading)

    def darken(self, outline: Array, strength: float) -> None:
        """Shade the ground under something that hides the sky from it."""
        texels = self._texels(outline)
        low, high = (
            np.maximum(texels.min(axis=0) - 8, 0).astype(int),
            (texels.max(axis=0) + 8).clip(0).astype(int),
        )
        patch = self.rgba[low[1] : high[1], low[0] : high[0]]
        if patch.size:
            light = np.full(patch.shape, 255, np.uint8)
            cv2.fillConvexPoly(light, (texels - low).round().astype(np.int32), [255 * (1 - strength)] * 4)
            patch[:] = cv2.multiply(patch, cv2.blur(light, (11, 6)), scale=1 / 255)

    def add_stains(self) -> None:
        """Patches of any colour, so that no mark on the ground is taken for something upright."""
        rng = self.rng
        for _ in range(pick(rng, [0, 3, 12])):
            spot, size = rng.uniform((-10, 3), (10, 40)), rng.uniform(0.1, (1.5, 4))
            colour = pick(rng, [self.tar * rng.uniform(0.3, 1.6)] * 3 + [random_colour(rng, saturation=(0, 0.6))])
            outline = cv2.convexHull((spot + rng.normal(0, size, (6, 2))).astype(np.float32))[:, 0]
            if rng.random() < 0.5:
                self._polygon(outline, surface(colour, rng.uniform(0.1, 0.9)))
            else:
                self.darken(outline, rng.uniform(0.2, 0.7))
        if rng.random() < 0.12:  # rails, or a coloured lane
            across = rng.uniform(-8, 8)
            self._line(
                across,
                2,
                surface(random_colour(rng, saturation=(0, 0.5), value=(0.2, 0.6)), rng.uniform(0.2, 1)),
            )
            for offset in (-0.72, 0.72)[: pick(rng, [0, 2])]:
                self._line(across + offset, 0.1, surface(self.tar * rng.uniform(0.3, 1.6), 0))

    def _texels(self, points: ArrayLike) -> Array:
        return (np.asarray(points) + np.array([EDGE_M, 0])) / (ACROSS_M, ALONG_M)

    def _box(self, across: Span, along: Span, colour: list[float]) -> None:
        left, right = (max(round((edge + EDGE_M) / ACROSS_M), 0) for edge in sorted(across))
        top, bottom = (max(round(edge / ALONG_M), 0) for edge in sorted(along))
        self.rgba.view(np.uint32)[top:bottom, left:right] = np.array(colour, np.uint8).view(np.uint32)

    def _polygon(self, points: ArrayLike, colour: list[float]) -> None:
        cv2.fillPoly(self.rgba, [self._texels(points).astype(np.int32)], colour)

    def _line(self, across: float, width: float, colour: list[float], dash: Span | None = None) -> None:
        starts = np.arange(-self.rng.uniform(0, dash[1]), PERIOD_M, dash[1]) if dash else [0]
        for start in starts:
            self._box((across - width / 2, across + width / 2), (start, start + dash[0]) if dash else WHOLE, colour)

    def _verge(self) -> list[float]:
        rng = self.rng
        grass = random_colour(rng, (0.17, 0.3), (0.35, 0.8), (0.25, 0.6))
        dry = random_colour(rng, (0.07, 0.14), (0.2, 0.5), (0.35, 0.8))
        paved = random_colour(rng, (0, 0.15), (0, 0.15), (0.35, 0.75))
        colour = pick(rng, [paved, paved, grass] if self.road.setting == "town" else [grass, grass, dry])
        return surface(colour, rng.uniform(0.15, 0.4) if colour is paved else rng.uniform(0.3, 0.9))

    def _lay_surfaces(self) -> None:
        rng, verge = self.rng, self._verge()
        paving = random_colour(rng, (0, 0.13), (0, pick(rng, [0.12, 0.12, 0.45])), (0.35, 0.78))
        self._box([side.kerb for side in self.road.sides], WHOLE, self.asphalt)
        for side in self.road.sides:
            self._box((side.kerb, side.sign * 99), WHOLE, verge if rng.random() < 0.7 else self._verge())
            walk = side.kerb, side.outwards(side.pavement or rng.uniform(0, 0.7))
            self._box(walk, WHOLE, surface(paving, 0.3 if side.pavement else 0.8))
            if side.pavement and rng.random() < 0.5:
                for joint in np.arange(0, 60, rng.uniform(0.8, 2.5)):
                    self._box(walk, (joint, joint + ALONG_M), surface(paving * 0.85, 0.3))
            for start in rng.uniform(0, 60, rng.integers(3)):  # drives and flower beds
                self._box(
                    (walk[1], side.sign * rng.uniform(12, 25)),
                    (start, start + rng.uniform(2, 8)),
                    self._verge(),
                )
            if rng.random() < 0.4:
                self._box(
                    (side.lanes_end, side.kerb),
                    WHOLE,
                    surface(self.tar * rng.uniform(0.75, 1.25), self.grain),
                )
        for centre, _ in self.road.lanes:
            shade = self.tar * rng.uniform(0.93, 1.07)
            self._line(centre, self.road.lane_width, surface(shade, self.grain))
            tracks = rng.normal(0, 0.05)
            for offset, (width, share) in itertools.product((-0.8, 0.8), ((0.9, 0.35), (0.65, 0.7), (0.4, 1))):
                self._line(centre + offset, width, surface(shade * (1 + tracks * share), self.grain))

    def _mark_lanes(self) -> None:
        rng, road = self.rng, self.road
        width = pick(rng, [0.1, 0.15, 0.15, 0.2])
        dash = pick(
            rng,
            [(3, 12), (6, 18), (4, 12)] if road.setting == "motorway" else [(3, 9), (3, 6), (2, 6), (4, 12)],
        )
        centre_colour = pick(rng, [self.white, self.white, self.yellow])
        for (centre, opposed), (_, next_opposed) in itertools.pairwise(road.lanes):
            between = centre + road.lane_width / 2
            if opposed == next_opposed:
                self._line(between, width, self.white, dash if rng.random() < 0.9 else None)
            else:
                for offset in pick(rng, [[0.0], [0.0], [-width, width]]):
                    self._line(between + offset, width, centre_colour, pick(rng, [dash, None]))
        for side in road.sides:
            if road.setting in ("motorway", "country") or rng.random() < 0.35:
                self._line(side.lanes_end, width, centre_colour if side.sign < 0 else self.white)
        for centre, _ in road.lanes:
            start, kind = rng.uniform(3, 50), rng.random()
            if kind < 0.15:
                self._polygon(ARROW + np.array([centre, start]), self.white)
            elif kind < 0.22 and abs(centre) < EDGE_M - 2:
                origin = self._texels((centre - 1, start)).astype(int).tolist()
                word = pick(rng, ["30", "50", "BUS", "STOP", "SLOW"])
                letters = np.zeros((30, 24 * len(word)), np.uint8)
                cv2.putText(letters, word, (0, 27), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 255, 3)
                self.rgba[origin[1] : origin[1] + 30, origin[0] : origin[0] + 40][
                    cv2.resize(letters[::-1], (40, 30)) > 127
                ] = self.white
        if road.setting == "town" and rng.random() < 0.15:
            self._zebra(rng.uniform(4, 35))

    def _zebra(self, start: float) -> None:
        end = start + self.rng.uniform(2.5, 4)
        for across in np.arange(self.road.sides[0].kerb + 0.3, self.road.sides[1].kerb - 0.5, 1):
            self._box((across, across + 0.5), (start, end), self.white)

    def _mark_bays(self) -> None:
        for side in self.road.sides:
            if self.road.setting == "car park" or (side.margin > 2 and side.pavement and self.rng.random() < 0.3):
                for start in np.arange(0, PERIOD_M, BAY_M if self.road.setting == "car park" else 5.8):
                    self._box((side.lanes_end, side.kerb), (start, start + ALONG_M), self.white)

    def _lay_junction(self, start: float, end: float) -> None:
        rng, (left, right) = self.rng, self.road.sides
        self._box((left.kerb, right.kerb), (start - 1, end + 1), self.asphalt)
        arc = np.linspace(0, math.pi / 2, 8)
        for side in left, right:
            self._box((side.kerb, side.sign * 99), (start, end), self.asphalt)
            for edge, away in (start, -1), (end, 1):
                fillet = np.stack(
                    [side.kerb + side.sign * 2 * (1 - np.cos(arc)), edge + away * 2 * (1 - np.sin(arc))], 1
                )
                self._polygon([(side.kerb, edge), *fillet], self.asphalt)
            for dash in range(2, 20, 4):
                self._box(
                    (side.outwards(dash), side.outwards(dash + 2)),
                    np.array([-0.07, 0.07]) + (start + end) / 2,
                    self.white,
                )
        if rng.random() < 0.5:
            self._zebra(pick(rng, [start - 5, end + 1.5]))
        elif rng.random() < 0.7:
            for centre, opposed in self.road.lanes:
                line = end + 2 if opposed else start - 2
                self._box(centre + np.array([-0.5, 0.5]) * self.road.lane_width, (line, line + 0.4), self.white)

    def _add_wear(self) -> None:
        rng, (left, right) = self.rng, self.road.sides
        for _ in range(rng.poisson(3)):
            spot = np.array([rng.uniform(left.kerb, right.kerb), rng.uniform(3, 45)])
            shade, kind = surface(self.tar * rng.uniform(0.55, 1.25), self.grain), rng.random()
            if kind < 0.35:
                self._box(spot[0] + rng.uniform(-1.2, 1.2, 2), spot[1] + rng.uniform(-3, 3, 2), shade)
            elif kind < 0.65:
                cv2.ellipse(self.rgba, self._texels(spot).astype(int).tolist(), (8, 4), 0, 0, 360, shade, -1)
            else:
                crack = spot + np.cumsum(rng.normal(rng.normal(0, (0.15, 0.4)), 0.12, (14, 2)), axis=0)
                cv2.polylines(self.rgba, [self._texels(crack).astype(np.int32)], False, surface(self.tar * 0.6, 0.2))
