"""How near and how far to look, where no points on the scene are known."""

from collections.abc import Sequence

import numpy as np

from viewsmith.geometry import Array, Camera
from viewsmith.novel.sweep.rig import DepthRange

LEAST_CONVERGENCE = 0.004
AROUND_SUBJECT = 0.3, 2.8
"""As shares of the distance to where the cameras look."""


def common_subject(cameras: Sequence[Camera]) -> Array | None:
    """Return the point that the cameras' axes pass nearest, if they do converge in front of them."""
    positions, axes = np.array([(camera.position, camera.rotation[:, 2]) for camera in cameras]).swapaxes(0, 1)
    asides = np.eye(3) - axes[:, :, None] * axes[:, None]
    if np.linalg.eigvalsh(asides.mean(axis=0))[0] < LEAST_CONVERGENCE:
        return None
    point = np.linalg.solve(asides.sum(axis=0), (asides @ positions[..., None]).sum(axis=0))[:, 0]
    offsets = point - positions
    facing = (offsets * axes).sum(axis=1) > 0.8 * np.linalg.norm(offsets, axis=1)
    return point if facing.mean() > 0.7 else None


def guessed_range(target: Camera, views: Sequence[Camera]) -> DepthRange:
    cameras = [target, *views]
    if (subject := common_subject(cameras)) is not None:
        distance = float(np.linalg.norm(subject - target.position))
        return DepthRange(AROUND_SUBJECT[0] * distance, AROUND_SUBJECT[1] * distance)
    baseline = float(np.mean([np.linalg.norm(view.position - target.position) for view in views])) or 1.0
    return DepthRange(1.5 * baseline, 100 * baseline)
