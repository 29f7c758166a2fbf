"""For a target camera: which of a capture's views to use, and how near and far to look."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viewsmith.geometry import Array, Camera, Lens
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.ranges import guessed_range
from viewsmith.novel.sweep.rig import SHARPEST_ANGLE, DepthRange

SURVEYED_VIEWS, SURVEY_CELLS = 3, 6
FEWEST_POINTS, AMPLE_POINTS = 12, 60
MARGIN = 0.3
PROBES = 4
"""Views are judged at this many points across the target, and as many down it."""
REDUNDANT_WITHIN = 0.4
"""A view adds little if it is nearer to a chosen one than this share of its angle from the target."""
FADE = 0.25


class Plan(NamedTuple):
    views: list[int]
    presence: Array
    depths: DepthRange
    usual_depth: float


def plan_for(album: Album, target: Camera, allowed: Sequence[int], count: int) -> Plan:
    numbers = np.asarray(allowed)
    poses = album.poses[numbers]
    gaps = np.linalg.norm(poses[:, :3, 3] - target.position, axis=1)
    # Distance alone would choose a view that stands here but looks away.
    facing = poses[:, :3, 2] @ target.rotation[:, 2]
    remoteness = (gaps / (gaps.max() or 1) + 0.02) * (1.1 - facing) ** 0.5 + 2 * (0.7 - facing).clip(0)
    nearest = numbers[np.argsort(remoteness.round(6), kind="stable")]
    depths, usual = _survey(album, target, nearest[:6].tolist())
    if len(numbers) <= count:
        return Plan(nearest.tolist(), np.ones(len(numbers)), depths, usual)
    chosen, presence = _choose([album.cameras[n].lens for n in numbers], poses, target, usual, count)
    return Plan(numbers[chosen].tolist(), presence, depths, usual)


def _survey(album: Album, target: Camera, nearest: list[int]) -> tuple[DepthRange, float]:
    """Return the range of depths, and a usual one."""
    points = np.zeros((0, 3)) if album.points is None else _in_view(album.points, target)
    if len(points) < AMPLE_POINTS:
        points = _in_view(np.concatenate([album.landmarks(n) for n in nearest[:SURVEYED_VIEWS]]), target)
    depths = points[:, 2]
    if len(points) >= AMPLE_POINTS:
        # Plain walls and floors have no points, and may lie well beyond those that there are.
        cells = (_places(points, _extent(target.lens)).clip(0, 0.999) * SURVEY_CELLS).astype(int) @ (1, SURVEY_CELLS)
        explained = np.minimum(np.bincount(cells) / 2, 1).sum() / SURVEY_CELLS**2 + album.features(nearest[0]).backdrop
        doubt, (near, far) = min(max(3 * (0.9 - explained), 0), 1), DepthRange.around(depths, MARGIN)
        return DepthRange(near / (1 + 0.25 * doubt), far / (1 - 0.8 * doubt)), float(np.median(depths))
    ranges = [guessed_range(target, [album.cameras[n] for n in nearest])]
    if len(depths) >= FEWEST_POINTS:
        ranges.append(DepthRange.around(depths, MARGIN, outliers_percent=10))
    wide = DepthRange(min(each.near for each in ranges), max(each.far for each in ranges))
    return wide, (ranges[-1].near * ranges[-1].far) ** 0.5


def _in_view(points: Array, camera: Camera) -> Array:
    """Return, in the camera's axes, the points in or close to its picture."""
    local = (points[:: len(points) // 5000 + 1] - camera.position) @ camera.rotation
    return local[_shown(local, _extent(camera.lens), 0.1)]


@lru_cache(maxsize=1024)
def _extent(lens: Lens) -> Array:
    """The least and greatest x / z and y / z in a picture."""
    rays = lens.rays([(0, 0), (lens.width, lens.height)])
    return rays[:, :2] / rays[:, 2:].clip(0.3)


def _places(local: Array, extents: Array) -> Array:
    """From 0 to 1 across and down a picture."""
    low, high = extents[..., 0, :], extents[..., 1, :]
    return (local[..., :2] / local[..., 2:].clip(1e-100) - low) / (high - low)


def _shown(local: Array, extents: Array, margin: float = 0.0) -> Array:
    return np.asarray((local[..., 2] > 0) & (abs(_places(local, extents) - 0.5) < 0.5 + margin).all(axis=-1))


def _choose(lenses: list[Lens], poses: Array, target: Camera, depth: float, count: int) -> tuple[list[int], Array]:
    """Take views one by one, for seeing much of the target from near its own direction, and unlike those taken."""
    low, high = _extent(target.lens)
    steps = (np.arange(PROBES) + 0.5) / PROBES
    plane = low + (high - low) * np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    probes = np.column_stack([plane, np.ones(len(plane))]) * depth @ target.rotation.T
    sights = probes - (poses[:, None, :3, 3] - target.position)
    shown = _shown(sights @ poses[:, :3, :3], np.array([_extent(lens) for lens in lenses])[:, None])
    lengths, own_lengths = np.linalg.norm(sights, axis=2).clip(1e-9 * depth), np.linalg.norm(probes, axis=1)
    directions = sights / lengths[..., None]
    apart = np.linalg.norm(directions - probes / own_lengths[:, None], axis=2) + SHARPEST_ANGLE
    apart += 0.15 * abs(np.log(lengths / own_lengths))
    worth = shown / apart + 0.01 / (apart + 0.5)
    worth /= worth.max(axis=0)

    chosen, merits = [], []
    for _ in range(count + 1):
        totals = worth.sum(axis=1)
        chosen.append(best := int(totals.argmax()))
        merits.append(totals[best])
        likeness = np.exp(-((np.linalg.norm(directions - directions[best], axis=2) / (REDUNDANT_WITHIN * apart)) ** 2))
        worth *= 1 - 0.9 * likeness * shown[best]
        worth[best] = -1
    # A view has faded out by the time that the runner-up takes its place.
    presence = ((np.array(merits[:-1]) / merits[-1] - 1) / FADE).clip(1e-3, None)
    return chosen[:-1], (presence / min(presence[min(1, count - 1)], 1)).clip(max=1)
