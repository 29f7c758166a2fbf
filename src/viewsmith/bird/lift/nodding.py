"""A camera's nodding, from how the horizon moves between its frames."""

import math

import cv2
import numpy as np

from viewsmith.bird.lift.frames import level_from_camera
from viewsmith.geometry import Array, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.panorama import Panorama
from viewsmith.geometry.warp import Warp

STRIP = Panorama(384, 72, 400.0, 192, 36)
BAND_ROWS, MOST_POINTS, FEWEST_POINTS = 14, 60, 8
MOST_SCATTER_PX = 1.0
RETURN = 0.04
"""The share of a nod that is forgotten at each frame: errors must not add up, and a hill is no nod."""
MOST_NOD_DEG = 2.0


class Nodding:
    """Call it on each frame in turn, for how much further down than its mount says the camera now looks."""

    def __init__(self, camera: RoadCamera) -> None:
        rays = STRIP.rays(pixel_centres(STRIP.width, STRIP.height))
        self._warp = Warp(*camera.lens.project(rays @ level_from_camera(camera.mount.pitch_deg, camera.mount.roll_deg)))
        # The edge of the picture stands still, whatever the camera does.
        self._band = cv2.erode(self._warp.valid.astype(np.uint8), np.ones((15, 15), np.uint8))
        self._band[abs(np.arange(STRIP.height) + 0.5 - STRIP.horizon_row) > BAND_ROWS] = 0
        self._last: Array | None = None
        self._nod_deg = 0.0

    def __call__(self, frame: Array) -> float:
        strip = cv2.cvtColor(self._warp(frame), cv2.COLOR_RGB2GRAY)
        rise = 0.0 if self._last is None else self._rise(self._last, strip)
        nod = (1 - RETURN) * self._nod_deg + math.degrees(rise / STRIP.focal)
        self._last, self._nod_deg = strip, min(max(nod, -MOST_NOD_DEG), MOST_NOD_DEG)
        return self._nod_deg

    def _rise(self, before: Array, after: Array) -> float:
        """In pixels; zero where it cannot be told, as in fog or at a cut."""
        points = cv2.goodFeaturesToTrack(before, MOST_POINTS, 0.03, 5, mask=self._band)
        if points is None:
            return 0.0
        moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(13, 13), maxLevel=2)
        if found.sum() < FEWEST_POINTS:
            return 0.0
        (x, y), (to_x, to_y) = ((each.reshape(-1, 2)[found.ravel() > 0] + 0.5).T for each in (points, moved))
        # Driving on spreads the points from the horizon as much as it spreads them apart.
        horizon = STRIP.horizon_row - math.radians(self._nod_deg) * STRIP.focal
        gaps, changes = x[:, None] - x, (to_x - x)[:, None] - (to_x - x)
        growth = np.median(changes[gaps > 20] / gaps[gaps > 20]) if (gaps > 20).any() else 0
        rises = y - to_y + growth * (y - horizon)
        rise = float(np.median(rises))
        return rise if np.median(abs(rises - rise)) < MOST_SCATTER_PX else 0.0
