"""The views of a road that geometry alone can give."""

import cv2
import numpy as np

from viewsmith.errors import InputError
from viewsmith.geometry import Array, GroundGrid, RoadCamera
from viewsmith.geometry.warp import Warp

HEADROOM_M = 2.0


class GroundWarp(Warp):
    """Lays a camera's picture on the grid as if all that it shows were flat: the paper's homography view."""

    def __init__(self, camera: RoadCamera, grid: GroundGrid) -> None:
        pixels, in_view = camera.ground_to_picture(grid.centres())
        if not in_view.any():
            raise InputError(
                f"the camera sees none of the ground from {grid.near_m:g} to {grid.far_m:g} m ahead: "
                "check its pitch and yaw, or move the grid with --ahead"
            )
        super().__init__(pixels, in_view)
        self.camera, self.grid = camera, grid

    def frontal_view(self, picture: Array) -> Array:
        """Crop to what stands on the grid (the paper's §4.1), and stretch that to the grid's size."""
        ground = self.grid.centres()[self.valid]
        raised = [np.insert(ground[:: max(len(ground) // 2000, 1)], 2, z, axis=1) for z in (0, HEADROOM_M)]
        pixels, seen = self.camera.posed.project(np.concatenate(raised))
        (left, top), (right, bottom) = (
            pixels[seen].min(axis=0).astype(int) - 1,
            pixels[seen].max(axis=0).astype(int) + 1,
        )
        crop = picture[max(top, 0) : bottom, max(left, 0) : right]
        return cv2.resize(crop, (self.grid.columns, self.grid.rows), interpolation=cv2.INTER_AREA)


Shot = tuple[Array, GroundWarp]
"""A picture, and its camera's warp onto the grid."""
