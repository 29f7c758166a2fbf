"""Vehicles from the votes of the cells that show them."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from viewsmith.bird.lift.frames import CELL, FOCAL, USUAL_SIZE_M
from viewsmith.geometry import Array, Footprint, Mask

ACROSS_M, ALONG_M, ALONG_SHARE = 0.6, 0.7, 0.035
"""How far apart votes for one vehicle usually lie: across the view, and along it."""
FAINT, SURE = 0.22, 0.45
FULL_SUPPORT_M2 = 1.2
USUAL_DOUBT = 0.07
EVERY_CELL_BEYOND_M, FURTHEST_M = 14.0, 80.0
MOST_OVERLAP = 0.2
LOWEST_PERCENT, OVERHANG_M = 2, 0.5
ROOF_GAIN = 1.3
"""A roof gets more light than the sides that the camera sees."""


@dataclass(frozen=True)
class Sighting:
    footprint: Footprint
    height_m: float
    colour: Array
    score: float
    """From 0 to 1. Between FAINT and SURE, only a vehicle that is already being followed counts."""


@dataclass(frozen=True)
class Cells:
    """Maps over a panorama's cells."""

    bearing: Array
    """In radians right of the direction of travel."""
    ground_range: Array
    """Where each cell's ray meets flat ground."""
    vehicle: Array
    paint: Array
    colour: Array
    votes: Array
    doubt: Array


def find_vehicles(cells: Cells) -> list[Sighting]:
    """Take the densest cluster of votes, then the densest of the rest, and so on."""
    distance = np.exp(cells.votes[..., 0])
    # A near vehicle covers thousands of cells; a lattice of them says as much.
    spacing = np.ceil(EVERY_CELL_BEYOND_M / distance.clip(2)).astype(int)
    rows, columns = np.indices(distance.shape)
    chosen: Mask = (cells.vehicle > 0.4) & (rows % spacing == 0) & (columns % spacing == 0) & (distance < FURTHEST_M)
    votes, distance, ground_range = cells.votes[chosen], distance[chosen], cells.ground_range[chosen]
    paint, colour = cells.paint[chosen], cells.colour[chosen]
    bearing = cells.bearing[chosen] + votes[:, 1] / distance
    trust = USUAL_DOUBT / np.exp(cells.doubt[chosen])
    support = (cells.vehicle[chosen] * (spacing[chosen] * CELL * distance / FOCAL) ** 2 * trust.clip(max=1)).astype(
        np.float32
    )
    across = (bearing[:, None] - bearing) * (distance / ACROSS_M)
    along = (distance[:, None] - distance) / (ALONG_M + ALONG_SHARE * distance)
    closeness = np.maximum(1 - (across**2 + along**2) / 6, 0).astype(np.float32) ** 2

    sightings: list[Sighting] = []
    while len(support) and (density := support @ closeness).max() >= FAINT * FULL_SUPPORT_M2:
        members = closeness[:, density.argmax()]
        weights = members * support * trust**2
        mean = np.average(np.column_stack([votes, bearing]), axis=0, weights=weights)
        lit = members * support * (paint**2 + 1e-4) * (colour.max(axis=1) + 20.0)
        roof = (np.average(colour, axis=0, weights=lit) * ROOF_GAIN).clip(0, 255)
        sighting = _sighting(mean, roof, min(float(density.max()) / FULL_SUPPORT_M2, 1))
        lowest = np.percentile(ground_range[members > 0], LOWEST_PERCENT)
        sighting = replace(sighting, footprint=_within(sighting.footprint, float(lowest)))
        if all(overlap(sighting.footprint, other.footprint) <= MOST_OVERLAP for other in sightings):
            sightings.append(sighting)
        support = support * (members == 0)
    return sightings


def _sighting(mean: Array, colour: Array, score: float) -> Sighting:
    log_distance, _, cos_twice, sin_twice, cos, sin, *log_size, bearing = mean.tolist()
    # The line that a vehicle lies along is far surer than which end is its front.
    facing = math.atan2(sin_twice, cos_twice) / 2
    facing += math.pi * (math.cos(facing) * cos + math.sin(facing) * sin < 0)
    (length, width, height), distance = (np.exp(log_size) * USUAL_SIZE_M).tolist(), math.exp(log_distance)
    heading = (math.degrees(facing - bearing) + 180) % 360 - 180
    return Sighting(
        Footprint(distance * math.sin(bearing), distance * math.cos(bearing), length, width, heading),
        height,
        colour,
        score,
    )


def _within(footprint: Footprint, ground_range: float) -> Footprint:
    """Bring a vehicle nearer if its lowest pixels would otherwise lie under the road, as when it is small."""
    nearest = -cv2.pointPolygonTest(footprint.corners().astype(np.float32), (0, 0), True)
    share = 1 - max(nearest + OVERHANG_M - ground_range, 0) / math.hypot(footprint.right_m, footprint.ahead_m)
    return replace(footprint, right_m=footprint.right_m * share, ahead_m=footprint.ahead_m * share)


def overlap(first: Footprint, second: Footprint) -> float:
    """Return the share of the smaller footprint that lies in the other."""
    area, _ = cv2.intersectConvexConvex(first.corners().astype(np.float32), second.corners().astype(np.float32))
    return area / min(first.length_m * first.width_m, second.length_m * second.width_m)
