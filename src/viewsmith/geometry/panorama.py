"""A level cylindrical picture: columns are bearings, and rows the drop below the horizon per metre of range."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewsmith.geometry.lens import Array


@dataclass(frozen=True)
class Panorama:
    """Directions are in a level camera's axes: x right, y down, z ahead."""

    width: int
    height: int
    focal: float
    ahead_column: float
    horizon_row: float

    def angles(self, pixels: ArrayLike) -> Array:
        """Return each pixel's bearing in radians to the right, and its drop."""
        return (np.asarray(pixels) - (self.ahead_column, self.horizon_row)) / self.focal

    def rays(self, pixels: ArrayLike) -> Array:
        """Return directions that are one metre long on the map."""
        bearing, drop = np.moveaxis(self.angles(pixels), -1, 0)
        return np.stack([np.sin(bearing), drop, np.cos(bearing)], axis=-1)

    def project(self, directions: Array) -> Array:
        x, y, z = np.moveaxis(directions, -1, 0)
        return self.pixels(np.stack([np.arctan2(x, z), y / np.maximum(np.hypot(x, z), 1e-9)], axis=-1))

    def pixels(self, angles: Array) -> Array:
        return angles * self.focal + (self.ahead_column, self.horizon_row)
