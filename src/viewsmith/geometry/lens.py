"""Pinhole, radial-tangential and fisheye lenses."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viewsmith.errors import InputError

Array = NDArray[Any]
Mask = NDArray[np.bool_]
LensModel = Literal["pinhole", "radtan", "fisheye"]

COEFFICIENTS = {"pinhole": 0, "radtan": 8, "fisheye": 4}
WIDEST_PINHOLE_DEG = 170
SAME_SHAPE_TOLERANCE = 0.01


def pixel_centres(width: int, height: int) -> Array:
    """Return (x, y) of every pixel, as height × width × 2."""
    return np.stack(np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), axis=-1)


@dataclass(frozen=True)
class Lens:
    """Intrinsics in pixels. Distortion is in OpenCV's order: k1 k2 p1 p2 k3 k4 k5 k6, or a fisheye's k1-k4."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: LensModel = "pinhole"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all():
            raise InputError("the lens has a value that is not a finite number")
        if min(self.width, self.height) < 1:
            raise InputError(f"a picture cannot be {self.width}×{self.height} pixels")
        if (focal := min(self.fx, self.fy)) <= 0:
            raise InputError(f"the focal length must be above zero, not {focal:g}")
        if 2 * math.degrees(math.atan(self.width / 2 / self.fx)) > WIDEST_PINHOLE_DEG:
            raise InputError(
                f"a focal length of {self.fx:g} is too short for a picture {self.width} pixels wide: "
                "it is in pixels, not millimetres"
            )
        if len(self.distortion) > COEFFICIENTS[self.model]:
            raise InputError(f"a {self.model} lens has at most {COEFFICIENTS[self.model]} distortion coefficients")

    @classmethod
    def from_focal(cls, width: int, height: int, focal_px: float) -> Self:
        return cls(width, height, focal_px, focal_px, width / 2, height / 2)

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: float, model: LensModel = "pinhole") -> Self:
        """Return a lens with no distortion terms and this horizontal field of view."""
        if not 0 < fov_deg < (widest := 360 if model == "fisheye" else WIDEST_PINHOLE_DEG):
            raise InputError(f"the field of view must be between 0 and {widest}°, not {fov_deg:g}")
        half = math.radians(fov_deg) / 2
        focal = width / 2 / (half if model == "fisheye" else math.tan(half))
        return cls(width, height, focal, focal, width / 2, height / 2, model)

    @property
    def fov_deg(self) -> float:
        """The horizontal field of view."""
        left, right = self.rays([[0, self.cy], [self.width, self.cy]])
        return math.degrees(math.atan2(right[0], right[2]) - math.atan2(left[0], left[2]))

    def resized(self, width: int, height: int) -> Self:
        """Return the lens of this picture stretched to another size."""
        x, y = width / self.width, height / self.height
        return replace(self, width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def for_picture(self, width: int, height: int) -> Self:
        """Rescale to a picture of the same shape. Another shape is a crop, and nothing says of which part."""
        if abs(width * self.height / (height * self.width) - 1) > SAME_SHAPE_TOLERANCE:
            raise InputError(
                f"the picture is {width}×{height} but the calibration is for {self.width}×{self.height}, another shape"
            )
        return self.resized(width, height)

    def project(self, points: ArrayLike) -> tuple[Array, Mask]:
        """Return the pixels of points in camera axes, and which of them the picture shows."""
        x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
        off_axis = np.hypot(x, y)
        angle = np.arctan2(off_axis, z)
        modelled = (angle < self._radial_table[0][-1]) & ((off_axis > 0) | (z > 0))
        scale = self._undistorted_radius(np.where(modelled, angle, 0)) / np.maximum(off_axis, 1e-300)
        plane = np.stack([x * scale, y * scale], axis=-1)
        pixels = self._distort(plane) * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels, modelled & ((pixels >= 0) & (pixels <= (self.width, self.height))).all(axis=-1)

    def rays(self, pixels: ArrayLike) -> Array:
        """Return the unit direction, in camera axes, that each pixel looks along."""
        wanted = plane = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion):
            angles, radii = self._radial_table
            # The table inverts the radial part; each round takes out more of the tangential part.
            for _ in range(12 if self.model == "radtan" and any(self.distortion[2:4]) else 1):
                radial = wanted - self._tangential(plane)
                radius = np.maximum(np.linalg.norm(radial, axis=-1, keepdims=True), 1e-300)
                plane = radial * self._undistorted_radius(np.interp(radius, radii, angles)) / radius
        radius = np.linalg.norm(plane, axis=-1, keepdims=True)
        angle = radius if self.model == "fisheye" else np.arctan(radius)
        return np.concatenate([plane * np.sin(angle) / np.maximum(radius, 1e-300), np.cos(angle)], axis=-1)

    def pixel_rays(self) -> Array:
        return self.rays(pixel_centres(self.width, self.height))

    @property
    def _coefficients(self) -> tuple[float, ...]:
        return (*self.distortion, *[0.0] * (8 - len(self.distortion)))

    def _undistorted_radius(self, angle: Array) -> Array:
        return angle if self.model == "fisheye" else np.tan(angle)

    def _radial_gain(self, r2: Array) -> Array:
        k = self._coefficients
        if self.model == "fisheye":
            return 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])))
        return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))

    def _tangential(self, plane: Array) -> Array:
        p1, p2 = self._coefficients[2:4] if self.model == "radtan" else (0, 0)
        x, y = plane[..., 0], plane[..., 1]
        return np.stack([2 * p1 * x * y + p2 * (3 * x * x + y * y), p1 * (x * x + 3 * y * y) + 2 * p2 * x * y], axis=-1)

    def _distort(self, plane: Array) -> Array:
        if not any(self.distortion):
            return plane
        return plane * self._radial_gain((plane**2).sum(axis=-1, keepdims=True)) + self._tangential(plane)

    @cached_property
    def _radial_table(self) -> tuple[Array, Array]:
        """Angles and distorted radii, up to where the polynomial folds back and would paint ghosts."""
        angles = np.linspace(0, math.pi if self.model == "fisheye" else math.radians(89.9), 8192)
        radii = self._undistorted_radius(angles)
        with np.errstate(all="ignore"):
            radii = radii * self._radial_gain(radii**2)
            end = 1 + int(np.argmin(np.append(np.diff(radii) > 0, False)))
        return angles[:end], radii[:end]
