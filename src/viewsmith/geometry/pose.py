"""A lens at a place in the world."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewsmith.geometry.lens import Array, Lens, Mask


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Lens
    world_from_camera: Array
    """A rigid 4×4 transform."""

    @property
    def position(self) -> Array:
        return self.world_from_camera[:3, 3]

    @property
    def rotation(self) -> Array:
        """Its columns are the camera's right, down and forward directions in the world."""
        return self.world_from_camera[:3, :3]

    def project(self, points: ArrayLike) -> tuple[Array, Mask]:
        """Return the pixels of world points, and which of them lie in the picture."""
        return self.lens.project((np.asarray(points) - self.position) @ self.rotation)


def cross(a: Array, b: Array) -> Array:
    """NumPy's own takes twenty times as long for one pair."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def look_at(position: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 0, 1)) -> Array:
    """Return world_from_camera for an upright camera. It must not look along `up`."""
    forward = np.asarray(target, float) - np.asarray(position, float)
    right = cross(forward, np.asarray(up, float))
    axes = np.stack([right, cross(forward, right), forward], axis=1)
    world_from_camera = np.eye(4)
    world_from_camera[:3, :3] = axes / np.linalg.norm(axes, axis=0)
    world_from_camera[:3, 3] = position
    return world_from_camera
