"""Camera paths that stay where a capture has pictures."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import interp1d

from viewsmith.geometry import Array, Camera, look_at
from viewsmith.novel.sweep.ranges import common_subject

WIDEST_GAP_DEG = 140
"""Between cameras round a subject, for the path to go all the way round."""
WALK_FROM = 0.9
"""A capture is a walk if its cameras spread over more than this share of the distance to what they show."""
SMALLEST_LOOP = 0.015


def tour(cameras: Sequence[Camera], depth: float, frames: int) -> Array:
    """Return poses round a subject, along a walk, or in a small loop. `depth` is the usual one in the pictures."""
    poses = np.array([camera.world_from_camera for camera in cameras])
    positions, up = poses[:, :3, 3], upwards(poses)
    subject = common_subject(cameras) if len(cameras) > 1 else None
    order = np.arange(len(poses))
    if subject is not None:
        offsets = positions - subject
        level = offsets - np.outer(offsets @ up, up)
        start = _unit(level[np.argmax(np.linalg.norm(level, axis=1) > 0.3 * np.linalg.norm(level, axis=1).max())])
        axes = np.array([start, np.cross(up, start), up])
        bearings = np.arctan2(offsets @ axes[1], offsets @ axes[0])
        order = np.argsort(bearings)
        gaps = np.diff(bearings[order], append=bearings[order[0]] + 2 * math.pi)
        if gaps.max() < math.radians(WIDEST_GAP_DEG):
            around = _circle(bearings, np.linalg.norm(level, axis=1), offsets @ up, gaps.max(), frames)
            return np.array([look_at(subject + offset @ axes, subject, up) for offset in around])
        order = np.roll(order, -1 - gaps.argmax())
    steps = np.linalg.norm(np.diff(positions[order], axis=0), axis=1)
    spread = 2 * np.linalg.norm(positions - positions.mean(axis=0), axis=1).max()
    # Pictures in no order, as those of a grid, jump about and make no walk.
    if spread > WALK_FROM * depth and (subject is not None or np.median(steps) < spread / 3 or len(poses) < 5):
        return _walk(poses[order], depth, frames)
    return _loop(poses, depth, frames)


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def upwards(poses: Array) -> Array:
    """People hold a camera level, so up is square to every camera's right, and on the side of their tops."""
    rights, tops = poses[:, :3, 0], -poses[:, :3, 1].mean(axis=0)
    tops = _unit(tops) if np.linalg.norm(tops) > 1e-3 else -poses[0, :3, 1]
    return _unit(np.linalg.solve(rights.T @ rights / len(poses) + 0.01 * np.eye(3), tops))


def _circle(bearings: Array, radii: Array, heights: Array, widest_gap: float, frames: int) -> Array:
    """Follow the cameras' own distance and height at each bearing, smoothly."""
    angles = np.arange(frames) * 2 * math.pi / frames
    weights = np.exp((np.cos(angles[:, None] - bearings) - 1) / max(widest_gap / 2, 0.45) ** 2)
    means = weights @ np.column_stack([np.hypot(radii, heights), np.arctan2(heights, radii)])
    distance, rise = (means / weights.sum(axis=1, keepdims=True)).T
    return distance[:, None] * np.column_stack(
        [np.cos(rise) * np.cos(angles), np.cos(rise) * np.sin(angles), np.sin(rise)]
    )


def _blended(poses: Array, weights: Array) -> Array:
    mixed = np.tensordot(weights / weights.sum(axis=1, keepdims=True), poses, axes=1)
    left, _, right = np.linalg.svd(mixed[:, :3, :3])
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    mixed[:, :3, :3] = left @ right
    return mixed


def _walk(poses: Array, depth: float, frames: int) -> Array:
    """Pass the cameras in order at an even pace, counting a turn as the distance by which it moves the scene."""
    changes = np.diff(poses, axis=0)
    effort = np.linalg.norm(changes[:, :3, 3], axis=1) + depth * np.linalg.norm(changes[:, :3, 2], axis=1) / 2
    times = np.concatenate([[0], np.cumsum(effort + 1e-9 * depth)])
    even = np.linspace(0, times[-1], 8 * min(len(poses), 100))
    width = max(float(np.median(effort)), times[-1] / 50)
    weights = np.exp(-(((np.linspace(0, times[-1], frames)[:, None] - even) / width) ** 2))
    return _blended(interp1d(times, poses, axis=0)(even), weights)


def _loop(poses: Array, depth: float, frames: int) -> Array:
    """An ellipse among the cameras, turned as they are nearby."""
    positions, middle = poses[:, :3, 3], _blended(poses, np.ones((1, len(poses))))[0]
    offsets, sideways = positions - middle[:3, 3], middle[:3, :2].T
    least = max(SMALLEST_LOOP * depth, 0.07 * float(np.linalg.norm(offsets, axis=1).max()))
    variances, axes = np.linalg.eigh(1.3 * offsets.T @ offsets / len(poses) + least**2 * sideways.T @ sideways)
    # An eigenvector's sign hangs on the world's axes, and a tie leaves its direction open; a matrix root has neither.
    root = axes[:, 1:] * np.sqrt(variances[1:]) @ axes[:, 1:].T
    major = _unit(root @ (sideways[0] + 0.01 * middle[:3, 2]))
    minor = np.cross(axes[:, 0], major)
    minor *= 1 if minor @ (sideways[1] + 0.1 * middle[:3, 2]) > 0 else -1
    angles = np.arange(frames)[:, None] * 2 * math.pi / frames
    places = middle[:3, 3] + (np.cos(angles) * major + np.sin(angles) * minor) @ root
    weights = np.exp(-((places[:, None] - positions) ** 2).sum(axis=2) / (0.4 * variances[2])) + 1e-30
    nearby = _blended(poses, weights)
    aims = nearby[:, :3, 3] + depth * nearby[:, :3, 2]
    return np.array([look_at(place, aim, -pose[:3, 1]) for place, aim, pose in zip(places, aims, nearby, strict=True)])
