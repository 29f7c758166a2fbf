"""What each data set's five camera numbers mean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewsmith.files.records.scene import RecordScene
from viewsmith.geometry import Array


@dataclass(frozen=True)
class Convention:
    """An upright camera looks along (cos yaw cos pitch, yaw_sign sin yaw cos pitch, sin pitch)."""

    yaw_sign: int
    fov_deg: float
    measured: bool
    """Whether it was measured on real frames. Otherwise it is borrowed from the ring rooms."""


_SHEPARD_METZLER = Convention(yaw_sign=-1, fov_deg=20, measured=True)
_UNMEASURED = Convention(yaw_sign=1, fov_deg=50, measured=False)
CONVENTIONS = {
    "rooms_ring_camera": Convention(yaw_sign=1, fov_deg=50, measured=True),
    "rooms_free_camera_no_object_rotations": _UNMEASURED,
    "rooms_free_camera_with_object_rotations": _UNMEASURED,
    "shepard_metzler_5_parts": _SHEPARD_METZLER,
    "shepard_metzler_7_parts": _SHEPARD_METZLER,
    "shepard_metzler": _SHEPARD_METZLER,  # either of those two, whose cameras are alike
    "jaco": _UNMEASURED,
    "mazes": _UNMEASURED,
}
_SET_BY_FRAMES_AND_SIDE = {
    (11, 64): "jaco",
    (300, 84): "mazes",
    (10, 128): "rooms_free_camera_with_object_rotations",
}


def world_from_camera(set_name: str, poses: ArrayLike) -> Array:
    """Turn ...×5 stored poses into ...×4×4 transforms."""
    poses = np.asarray(poses, float)
    yaw, pitch = CONVENTIONS[set_name].yaw_sign * poses[..., 3], poses[..., 4]
    forward = np.stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1)
    right = np.stack([np.sin(yaw), -np.cos(yaw), np.zeros_like(yaw)], axis=-1)
    transforms = np.tile(np.eye(4), (*yaw.shape, 1, 1))
    transforms[..., :3, :] = np.stack([right, np.cross(forward, right), forward, poses[..., :3]], axis=-1)
    return transforms


def recognise_set(scene: RecordScene) -> str | None:
    for name, radius in (("rooms_ring_camera", 1), ("shepard_metzler", 10 / 3)):
        forward = world_from_camera(name, scene.poses)[:, :3, 2]
        if np.allclose(scene.poses[:, :3], -radius * forward, atol=0.01):
            return name
    return _SET_BY_FRAMES_AND_SIDE.get((len(scene.poses), scene.pictures([0]).shape[1]))
