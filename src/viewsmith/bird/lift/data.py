"""Training frames for `lift`: wild streets, rendered once as wide panoramas, then seen through random cameras."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch

from viewsmith.bird.lift.camera_faults import degraded, with_bonnet
from viewsmith.bird.lift.frames import (
    CELL,
    FOCAL,
    USUAL_HEIGHT_M,
    USUAL_SIZE_M,
    Surface,
    cell_angles,
    cell_centres,
    level_from_camera,
)
from viewsmith.files.ahead import mapped
from viewsmith.geometry import Array
from viewsmith.geometry.panorama import Panorama
from viewsmith.geometry.warp import sampled
from viewsmith.nn.device import from_pictures
from viewsmith.scenes.caster import render_panorama
from viewsmith.scenes.pool import Pool, Sample
from viewsmith.scenes.seeds import Rng, Split, pick, shuffled_index, stream
from viewsmith.scenes.solids import turn
from viewsmith.scenes.streets import Label, make_street
from viewsmith.training.recipe import Batch

RENDERED = Panorama(640, 256, FOCAL, 320, 96)
WIDTH, HEIGHT = 384, 160
IGNORED = 255
MOST_VEHICLES = 120
RANGE_STEPS = 52.0
"""Stored ranges are this many times their logarithm, which fits 1 to 130 m in a byte."""
CALIBRATED_SHARE = 0.64
BANK_M = 0.45


def street_panorama(split: Split, number: int) -> Sample:
    """`kinds` holds a Surface, but for the n-th vehicle's two, which are raised by 2n."""
    street, rng = make_street(split, number, wild=True), stream(f"camera heights {split}", number)
    height = rng.uniform(1.05, 1.9) if rng.random() < 0.8 else math.exp(rng.uniform(math.log(0.18), math.log(3.2)))
    scene, vehicles = street.scene, list(street.vehicles.items())[:MOST_VEHICLES]
    seen = render_panorama(scene, RENDERED, height)
    thing_kinds = np.where(street.thing_labels == Label.GROUND, Surface.GROUND, Surface.OBSTACLE)
    thing_kinds[[thing for thing, _ in vehicles]] = Surface.VEHICLE + 2 * np.arange(len(vehicles))
    kinds = np.append(thing_kinds[scene.thing_of_solid] + scene.solids["takes_paint"], Surface.SKY)[seen.solids]
    if street.terrain:
        # Land well above the road would be smeared like anything else that stands up.
        rays = RENDERED.rays(cell_centres(RENDERED, 1)) * seen.depth.clip(max=1e3)[..., None]
        kinds[(seen.solids == 0) & (height - rays[..., 1] - street.terrain.grade(rays[..., 2]) > BANK_M)] = (
            Surface.OBSTACLE
        )
    boxes = [
        (v.right_m, v.ahead_m, math.radians(v.heading_deg), v.length_m, v.width_m, street.vehicle_heights[thing])
        for thing, v in vehicles
    ]
    return {
        "picture": seen.picture,
        "kinds": kinds.astype(np.uint8),
        "ranges": np.where(kinds > Surface.GROUND, np.log(seen.depth.clip(1, 130)) * RANGE_STEPS + 0.5, 0).astype(
            np.uint8
        ),
        "vehicles": np.array([*boxes, (0, 1, 0, 1, 1, 1)], np.float32),  # the last stands for none
        "facts": np.array([height, street.road.heading, street.terrain is None], np.float32),
    }


@dataclass(frozen=True)
class _Errors:
    """How a camera differs from what is believed of it."""

    pitch_deg: float
    roll_deg: float
    log_focal: float

    @classmethod
    def draw(cls, rng: Rng, calibrated: bool, simulated: bool) -> _Errors:
        # Even a calibrated camera nods, unless it is a simulator's.
        known = [(0.05, 0.1, 0.003)] if simulated else [(0.08, 0.2, 0.01), (0.08, 0.2, 0.01), (0.4, 0.6, 0.03)]
        return cls(
            *rng.normal(0, pick(rng, known if calibrated else [(0.7, 0.8, 0.12), (1.6, 1.5, 0.2), (4, 3, 0.25)]))
        )


def training_frame(rng: Rng, street: Sample) -> Sample:
    calibrated, (height, heading, simulated) = rng.random() < CALIBRATED_SHARE, street["facts"]
    errors = _Errors.draw(rng, calibrated, simulated)
    yaw, mirror = rng.normal(0, 0.05 if rng.random() < 0.85 else 0.22), pick(rng, [-1, 1])
    half_width = math.tan(math.radians(rng.uniform(48, 85 if rng.random() < 0.8 else 125)) / 2)
    half_height = half_width * pick(rng, [0.3, 0.5625, 0.5625, 0.75])
    # A camera that is not calibrated is first taken for level, so the error is then its whole pitch.
    pitch = np.clip(rng.normal(1, 4), -20 * half_height, 20 * half_height) - (0 if calibrated else errors.pitch_deg / 2)
    slack = max(math.atan(half_width) * FOCAL - WIDTH / 2, 4)
    frame = Panorama(
        WIDTH, HEIGHT, FOCAL, WIDTH / 2 + rng.uniform(-slack, slack), rng.uniform(8 if height > 2 else 36, 68)
    )

    rays = frame.rays(cell_centres(frame)) @ level_from_camera(pitch, 0)
    plane = rays[..., :2] / np.maximum(rays[..., 2:], 0.05)
    true_rays = np.concatenate([plane * math.exp(-errors.log_focal), np.ones_like(plane[..., :1])], axis=-1)
    # Angles are learned as they appear at the believed focal length: those are what level the picture.
    true_pitch = math.degrees(math.atan(math.tan(math.radians(pitch + errors.pitch_deg)) * math.exp(-errors.log_focal)))
    true_rays = true_rays @ (turn(1, -yaw) @ level_from_camera(true_pitch, errors.roll_deg)).T
    yaw_deg = math.degrees(yaw - mirror * heading) * math.exp(errors.log_focal)
    pixels = RENDERED.project(true_rays * (mirror, 1, 1))
    margin = np.minimum(
        (half_width, half_height) - abs(plane),
        np.minimum(pixels, (RENDERED.width, RENDERED.height) - pixels) / FOCAL,
    )
    places, plane, margin = (
        (pixels - 0.5).astype(np.float32),
        plane.astype(np.float32),
        margin.min(axis=-1).astype(np.float32),
    )

    picture = sampled(street["picture"], _enlarged(places, CELL), cv2.INTER_CUBIC)
    surfaces = _surfaces(_nearest(street["kinds"], _enlarged(places, 2)))
    kinds, in_frame = _nearest(street["kinds"], places), _enlarged(margin, CELL) > 0
    if rng.random() < 0.25:
        picture, bonnet = with_bonnet(
            rng, picture, _enlarged(plane, CELL), rng.uniform(0.16, 0.4) - math.radians(pitch)
        )
        surfaces[bonnet[::2, ::2]], kinds[bonnet[2::CELL, 2::CELL]] = Surface.BONNET, Surface.SKY
    surfaces[~in_frame[::2, ::2]], kinds[margin <= 0] = IGNORED, Surface.SKY
    kinds *= calibrated

    bearings = RENDERED.angles(pixels)[..., 0]
    log_height = math.log(height / USUAL_HEIGHT_M)
    return {
        "pictures": picture if simulated and rng.random() < 0.4 else degraded(rng, picture),
        "in_frame": in_frame,
        "angles": cell_angles(frame),
        "hints": np.array([calibrated, log_height + rng.normal(0, 0.012)], np.float32),
        "surfaces": surfaces,
        "log_ranges": _nearest(street["ranges"], places) / np.float32(RANGE_STEPS),
        "upright": kinds > Surface.GROUND,
        "camera": np.array([errors.pitch_deg, errors.roll_deg, yaw_deg, log_height, errors.log_focal], np.float32),
        # Test tracks are few, and alone show how to place a vehicle of unusual size.
        **_votes(street["vehicles"], kinds, bearings, mirror, importance=1 + 1.2 * simulated),
    }


def _votes(vehicles: Array, kinds: Array, bearings: Array, mirror: int, importance: float = 1) -> Sample:
    """What each cell on a vehicle should say of it, as seen along the line to its centre."""
    owners = np.where(kinds >= Surface.VEHICLE, (kinds.astype(int) - Surface.VEHICLE) // 2, len(vehicles) - 1)
    distance, bearing = np.hypot(vehicles[:, 0], vehicles[:, 1]), np.arctan2(vehicles[:, 0], vehicles[:, 1])
    facing = mirror * (vehicles[:, 2] + bearing)
    facts = [
        np.log(distance),
        bearing,
        np.cos(2 * facing),
        np.sin(2 * facing),
        np.cos(facing),
        np.sin(facing),
    ]
    votes = np.column_stack([*facts, np.log(vehicles[:, 3:] / USUAL_SIZE_M)]).astype(np.float32)[owners]
    votes[..., 1] = mirror * (votes[..., 1] - bearings) * distance[owners]
    # Near vehicles have far more cells, and would otherwise be all that is learned.
    weights = np.maximum(np.bincount(owners.ravel(), minlength=len(vehicles)), 6) ** -0.6 * np.where(
        distance < 45, 1, 0.2
    )
    weights[-1] = 0
    return {"votes": votes, "vote_weights": (importance * weights).astype(np.float32)[owners]}


def _surfaces(kinds: Array) -> Array:
    return np.where(kinds < Surface.VEHICLE, kinds, Surface.PAINT - kinds % 2).astype(np.uint8)


def _enlarged(values: Array, factor: int) -> Array:
    return cv2.resize(values, None, fx=factor, fy=factor)


def _nearest(values: Array, places: Array) -> Array:
    return sampled(values, places, cv2.INTER_NEAREST)


class FrameBatches:
    def __init__(self, split: Split, streets: int, seed: int) -> None:
        self.streets, self.seed = streets, seed
        self.pool = Pool(f"panoramas-{split}", partial(street_panorama, split))

    def batch(self, step: int, samples: Sequence[int]) -> Batch:
        frames = mapped(self._frame, samples)
        stacks = {name: np.stack([frame[name] for frame in frames]) for name in frames[0]}
        return {"pictures": from_pictures(stacks.pop("pictures"))} | {
            name: torch.from_numpy(stack) for name, stack in stacks.items()
        }

    def _frame(self, number: int) -> Sample:
        street = self.pool[shuffled_index(self.seed, number, self.streets)]
        return training_frame(stream("frames", self.seed, number), street)
