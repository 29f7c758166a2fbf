"""A camera above flat ground, and the metric grid on that ground."""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from viewsmith.errors import InputError
from viewsmith.geometry.lens import Array, Lens, Mask, pixel_centres
from viewsmith.geometry.pose import Camera, cross

MAX_GRID_SIDE = 8192
MAX_GRID_CELLS = 16_000_000


@dataclass(frozen=True)
class Mount:
    """Positive pitch looks down, positive roll dips the right side, positive yaw looks left."""

    height_m: float
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    yaw_deg: float = 0.0

    def __post_init__(self) -> None:
        if not np.isfinite(astuple(self)).all():
            raise InputError("the camera's height and angles must be finite numbers")
        if self.height_m <= 0:
            raise InputError(f"the camera's height must be above zero, not {self.height_m:g} m")
        if abs(self.pitch_deg) > 90:
            raise InputError(f"pitch must be between -90 and 90°, not {self.pitch_deg:g}")

    @property
    def world_from_camera(self) -> Array:
        """Yaw about the vertical, then pitch, then roll about the optical axis."""
        pitch, roll, yaw = np.radians([self.pitch_deg, self.roll_deg, self.yaw_deg])
        forward = np.array([-np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), -np.sin(pitch)])
        level_right = np.array([np.cos(yaw), np.sin(yaw), 0])
        right = np.cos(roll) * level_right + np.sin(roll) * cross(forward, level_right)
        pose = np.eye(4)
        pose[:3] = np.stack([right, cross(forward, right), forward, [0, 0, self.height_m]], axis=1)
        return pose


@dataclass(frozen=True)
class RoadCamera:
    """Ground points are (right_m, ahead_m), from the point under the camera."""

    lens: Lens
    mount: Mount

    @property
    def posed(self) -> Camera:
        return Camera(self.lens, self.mount.world_from_camera)

    def with_mount(self, **values: float) -> RoadCamera:
        return RoadCamera(self.lens, replace(self.mount, **{name: float(value) for name, value in values.items()}))

    def ground_to_picture(self, ground: ArrayLike) -> tuple[Array, Mask]:
        """Return pixels, and which points lie in the picture."""
        ground = np.asarray(ground, float)
        return self.posed.project(np.concatenate([ground, np.zeros_like(ground[..., :1])], axis=-1))

    def picture_to_ground(self, pixels: ArrayLike) -> Array:
        """Return ground points; NaN for pixels on or above the horizon."""
        rays = self.lens.rays(pixels) @ self.posed.rotation.T
        drop = np.where(rays[..., 2:] < -1e-12, -rays[..., 2:], np.nan)
        return rays[..., :2] * self.mount.height_m / drop


@dataclass(frozen=True)
class GroundGrid:
    """The ground that a top view shows. Forward is up; the top left corner is (-side_m, far_m)."""

    near_m: float = 4.0
    far_m: float = 36.0
    side_m: float = 9.6
    resolution_m: float = 0.1

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))) or min(self.side_m, self.resolution_m) <= 0:
            raise InputError("the grid's side and resolution must be finite and above zero")
        if self.far_m <= self.near_m:
            raise InputError(
                f"the grid's far edge ({self.far_m:g} m) must lie beyond its near edge ({self.near_m:g} m)"
            )
        columns, rows = 2 * self.side_m / self.resolution_m, (self.far_m - self.near_m) / self.resolution_m
        if min(columns, rows) < 1 or max(columns, rows) > MAX_GRID_SIDE or columns * rows > MAX_GRID_CELLS:
            raise InputError(
                f"the grid would be {columns:.0f}×{rows:.0f} pixels; it can have 1 to {MAX_GRID_SIDE} a side "
                f"and {MAX_GRID_CELLS:,} in all"
            )

    @property
    def columns(self) -> int:
        return round(2 * self.side_m / self.resolution_m)

    @property
    def rows(self) -> int:
        return round((self.far_m - self.near_m) / self.resolution_m)

    def to_ground(self, pixels: ArrayLike) -> Array:
        return np.asarray(pixels) * (self.resolution_m, -self.resolution_m) + (-self.side_m, self.far_m)

    def to_pixels(self, ground: ArrayLike) -> Array:
        return (np.asarray(ground) - (-self.side_m, self.far_m)) / (self.resolution_m, -self.resolution_m)

    def holds(self, footprint: Footprint) -> bool:
        """Say whether a footprint's centre lies on the grid."""
        return abs(footprint.right_m) <= self.side_m and self.near_m <= footprint.ahead_m <= self.far_m

    def centres(self) -> Array:
        """Return the ground point under every pixel, as rows × columns × 2."""
        return self.to_ground(pixel_centres(self.columns, self.rows))


@dataclass(frozen=True)
class TopViewPlacement:
    """Where someone else's top views lie on the ground: their scale, and the pixel under the camera."""

    resolution_m: float
    camera_column: float
    camera_row: float

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))) or self.resolution_m <= 0:
            raise InputError("the top views' resolution must be above zero, and their origin finite")

    @classmethod
    def of_grid(cls, grid: GroundGrid) -> TopViewPlacement:
        return cls(grid.resolution_m, *map(float, grid.to_pixels((0, 0))))

    def to_pixels(self, ground: ArrayLike) -> Array:
        return np.asarray(ground) / (self.resolution_m, -self.resolution_m) + (
            self.camera_column,
            self.camera_row,
        )


@dataclass(frozen=True)
class Footprint:
    """A vehicle's rectangle on the ground. Its heading is in degrees left of straight ahead."""

    right_m: float
    ahead_m: float
    length_m: float
    width_m: float
    heading_deg: float

    def corners(self) -> Array:
        cos, sin = math.cos(math.radians(self.heading_deg)), math.sin(math.radians(self.heading_deg))
        upright = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (self.width_m / 2, self.length_m / 2)
        return upright @ np.array([[cos, sin], [-sin, cos]]) + (self.right_m, self.ahead_m)
