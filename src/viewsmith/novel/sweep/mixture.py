"""Procedural training shots for `sweep`. Small pictures through long lenses stand for crops of large ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
import torch

from viewsmith.geometry import Array, Camera, Lens, look_at
from viewsmith.nn.device import from_pictures
from viewsmith.novel.sweep.ranges import guessed_range
from viewsmith.novel.sweep.rig import DepthRange, Rig, rig_of, stacked
from viewsmith.scenes.caster import render
from viewsmith.scenes.clutter import corner, log_uniform, still_life
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.scene import Scene
from viewsmith.scenes.seeds import Rng, Split, pick, stream
from viewsmith.scenes.solids import turn
from viewsmith.scenes.streets import make_street
from viewsmith.training.recipe import Batch

TARGET, VIEW = 64, 96
TARGETS_PER_SCENE = 2
VIEW_COUNTS = (1, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 5, 5, 6, 6)
FOCALS = 48, 64, 80, 110, 150, 200, 270, 360, 480
WIDEST_BASELINE = 0.5
SPARSE_SHARE = 0.25
"""Of the shots through short lenses, those from views tens of degrees apart."""


@dataclass(frozen=True)
class Shot:
    rig: Rig
    views: Array
    truth: Array
    depth: Array | None


def batch_of(shots: Sequence[Shot]) -> Batch:
    batch = stacked([shot.rig for shot in shots])._asdict()
    batch["views"] = from_pictures(np.stack([shot.views for shot in shots]))
    batch["truths"] = from_pictures(np.stack([shot.truth for shot in shots])).contiguous()
    depths = [shot.depth for shot in shots if shot.depth is not None]
    return batch | ({"depths": torch.from_numpy(np.stack(depths))[:, None]} if depths else {})


@dataclass(frozen=True)
class MixtureBatches:
    """A step's shots share their number of views and their size."""

    split: Split
    seed: int
    room_share: float

    def batch(self, step: int, samples: Sequence[int]) -> Batch:
        rng = stream("sweep steps", self.seed, step)
        views, rooms = pick(rng, VIEW_COUNTS), rng.random() < self.room_share
        places = (divmod(number, TARGETS_PER_SCENE) for number in samples)
        return batch_of([_shots(self.split, self.seed, scene, views, rooms)[target] for scene, target in places])


@lru_cache(maxsize=1)
def _shots(split: Split, seed: int, number: int, views: int, rooms: bool) -> list[Shot]:
    rng = stream(f"sweep shots {split}", seed, number)
    if not rooms:
        return _photo_shots(rng, *_subject(rng, split, number), views)
    room = make_room("ring", split, number, seed=seed, views=views + TARGETS_PER_SCENE, size=TARGET)
    pictures, shots = np.stack([room.picture(view) for view in range(views)]), []
    context = [_misplaced(rng, camera, pick(rng, [0, 0, 0.25])) for camera in room.cameras[:views]]
    for target in room.cameras[views:]:
        seen = render(room.scene, target)
        shots.append(Shot(rig_of(target, context, guessed_range(target, context)), pictures, seen.picture, seen.depth))
    return shots


def _subject(rng: Rng, split: Split, number: int) -> tuple[Scene, Camera]:
    """Return a scene, and a camera that looks at something in it."""
    kind, lens = rng.random(), Lens.from_focal(TARGET, TARGET, pick(rng, FOCALS))
    if kind < 0.1:
        position, yaw = rng.uniform((-0.8, -1, 1.2), (0.8, 3, 2.5)), rng.normal(0, 0.6)
        pose = look_at(position, np.add(position, (math.sin(yaw), math.cos(yaw), rng.normal(-0.05, 0.1))))
        return make_street(split, number // 8, wild=True).scene, Camera(lens, pose)
    scene = still_life(rng, split) if kind < 0.45 else corner(rng, split)
    distance = max(log_uniform(rng, 0.7, 3) * lens.fx / TARGET, rng.uniform(1.6, 2.6))
    aim, rise = rng.normal((0, 0, 0.45), (0.4, 0.2, 0.25)), rng.uniform(0.03, pick(rng, [0.3, 0.7, 1.3]))
    position = aim + distance * turn(2, rng.normal(0, 0.4)) @ (0, -math.cos(rise), math.sin(rise))
    return scene, Camera(lens, look_at(position, aim))


def _photo_shots(rng: Rng, scene: Scene, first: Camera, count: int) -> list[Shot]:
    roll = pick(rng, [0, 0, 0, rng.normal(0, 0.1), rng.uniform(-math.pi, math.pi)])
    first = _rolled(first, roll)
    seen = render(scene, first)
    finite = seen.depth[np.isfinite(seen.depth)]
    finite = finite[:: len(finite) // 300 + 1] if len(finite) > 50 else np.array([3.0, 6.0])
    distance, tight = float(np.median(finite)), DepthRange.around(finite)
    # The baseline is set by the parallax that it gives, which is what makes a shot easy or hard.
    parallax = first.lens.fx * distance * (1 / tight.near - 1 / tight.far)
    baseline = min(log_uniform(rng, pick(rng, [3, 12]), 55) / parallax, WIDEST_BASELINE) * distance
    if rng.random() < SPARSE_SHARE and first.lens.fx < 160:
        baseline = rng.uniform(0.3, 0.8) * distance
    aim = first.position + distance * first.rotation[:, 2]
    spread = baseline * np.array(pick(rng, [(1, 1, 0.3), (1, 1, 0.3), (1, 0.6, 0.05), (1, 0.12, 0.15), (0.4, 0.15, 1)]))
    drift, wobble = rng.normal(0, pick(rng, [0, 0, 0, 0.8]), 3), pick(rng, [0.02, 0.1, 0.1, 2])

    def nearby(lens: Lens, offset: Array, turning: float) -> Camera:
        position = first.position + first.rotation @ (offset * spread).clip(-0.8 * distance, 0.6 * distance)
        position[2] = max(position[2], 0.1)
        miss = first.rotation @ rng.normal(0, distance / lens.fx * pick(rng, [5, 5, 5, 25]), 3)
        return _rolled(Camera(lens, look_at(position, aim + miss)), roll + rng.normal(0, turning))

    lens = Lens.from_focal(VIEW, VIEW, first.lens.fx)
    # Views lie on all sides of the target more often than chance would have it, as the nearest of a capture do.
    bearings = rng.uniform(0, 7) + 2 * math.pi * (np.arange(count) + rng.normal(0, 0.25, count)) / count
    offsets = np.column_stack([np.cos(bearings), np.sin(bearings), rng.normal(0, 1, count)])
    views = [nearby(lens, offset * rng.uniform(0.35, 1.4) + drift, wobble) for offset in offsets]
    softness, faults = pick(rng, [0, 0, rng.uniform(0.4, 0.9)]), rng.random() < 0.55
    tones = _tones(rng)
    pictures = np.stack([_softened(tones[render(scene, view).picture], softness) for view in views])
    if faults:
        error = pick(rng, [0, 0.15, 0.5])
        pictures, views = _spoiled(rng, pictures), [_misplaced(rng, view, error) for view in views]

    shots = []
    for target in first, *(nearby(first.lens, rng.normal(0, 0.3, 3), 0.05) for _ in range(TARGETS_PER_SCENE - 1)):
        seen = seen if target is first else render(scene, target)
        # A crop's own depths fill only a part of the range that the whole picture needs.
        nearer, further = (DepthRange.around(finite, log_uniform(rng, 0.08, 1.2)) for _ in range(2))
        presence = np.append(np.ones(count - 1), rng.uniform(0.02, 1) if count > 2 and rng.random() < 0.5 else 1)
        depths = DepthRange(nearer.near, further.far * pick(rng, [1, 1, 1, 3]))
        rig = rig_of(target, views, depths, presence)
        shots.append(Shot(rig, pictures, _softened(tones[seen.picture], softness), seen.depth))
    return shots


def _turned(camera: Camera, rotation: Array) -> Camera:
    pose = camera.world_from_camera.copy()
    pose[:3, :3] = camera.rotation @ rotation
    return replace(camera, world_from_camera=pose)


def _rolled(camera: Camera, angle: float) -> Camera:
    return _turned(camera, turn(2, angle))


def _misplaced(rng: Rng, camera: Camera, pixels: float) -> Camera:
    pitch, yaw = rng.normal(0, pixels / camera.lens.fx, 2)
    return _turned(camera, turn(0, pitch) @ turn(1, yaw))


def _tones(rng: Rng) -> Array:
    """A table of levels. Now and then it is flat, as pale walls and floors are."""
    contrast = pick(rng, [1, 1, rng.uniform(0.15, 0.8)])
    levels = (np.arange(256) / 255) ** rng.uniform(0.7, 1.2) * contrast + rng.uniform(0.2, 0.8) * (1 - contrast)
    return (255 * levels).round().astype(np.uint8)


def _softened(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (5, 5), sigma) if sigma else picture


def _spoiled(rng: Rng, pictures: Array) -> Array:
    """Give each picture its own exposure and noise, and blur one now and then."""
    exposure, noise, spoiled = pick(rng, [0, 0.02, 0.07]), pick(rng, [0, 1, 2, 5]), []
    for picture in pictures:
        picture = _softened(picture, rng.uniform(0.5, 1.3) * (rng.random() < 0.15))
        picture = cv2.transform(picture, np.diag(np.exp(rng.normal(0, exposure) + rng.normal(0, exposure / 5, 3))))
        spoiled.append(cv2.addWeighted(picture, 1, rng.integers(0, 2 * noise + 1, picture.shape, np.uint8), 1, -noise))
    return np.stack(spoiled)
