"""Rotations as other programs store them."""

import numpy as np

from viewsmith.errors import InputError
from viewsmith.geometry import Array


def from_quaternion(wxyz: Array) -> Array:
    if not 0.9 < (length := np.linalg.norm(wxyz)) < 1.1:
        raise InputError(f"a rotation's quaternion has length {length:g}, not 1")
    w, x, y, z = wxyz / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * cross @ (w * np.eye(3) + cross)


def about_axis(axis: int, angle_deg: float) -> Array:
    half = np.radians(angle_deg) / 2
    return from_quaternion(np.array([np.cos(half), *np.sin(half) * np.eye(3)[axis]]))


def rigid_pose(axes: Array, position: Array) -> Array:
    """Return world_from_camera, less the rounding and the scale that exporters leave in its axes."""
    if not (np.isfinite(axes).all() and np.isfinite(position).all()):
        raise InputError("a pose has a value that is not a finite number")
    left, scales, right = np.linalg.svd(axes)
    if scales[2] <= 0.9 * scales[0] or np.linalg.det(left @ right) < 0:
        raise InputError("a pose is mirrored or sheared, so it is no rotation")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = left @ right, position
    return pose
