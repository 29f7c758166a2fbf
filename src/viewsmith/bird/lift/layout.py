"""All that `lift` works out once for a camera and a grid."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.frames import FOCAL
from viewsmith.bird.lift.reader import leveller_for
from viewsmith.bird.views import GroundWarp
from viewsmith.geometry import Array

RING_STEP, MOST_RINGS = 0.02, 160
"""Obstacles are found on rings round the camera, each this much wider than the last."""
FOOT_DEPTH_M, FOOT_ROWS = 0.5, 2.5
"""The ground before an obstacle is looked for this much nearer, or this many panorama rows lower."""


class Layout:
    """Places are as `read_at` takes them."""

    def __init__(self, warp: GroundWarp) -> None:
        self.grid, mount, self.leveller = warp.grid, warp.camera.mount, leveller_for(warp.camera)
        panorama, yaw = self.leveller.panorama, math.radians(mount.yaw_deg)
        self.height_m, self.in_view = mount.height_m, torch.from_numpy(warp.valid)
        self.in_frame = _tensor(self.leveller.warp.valid[::2, ::2])
        columns = self.leveller.angles[0, :, 0]
        self.bearings, self.drops = _tensor(columns - yaw), _tensor(self.leveller.angles[:, :1, 1])
        """Of the panorama's cells: radians right of the direction of travel, and metres down for each metre away."""

        def in_panorama(bearing: Array, drop: Array) -> Array:
            pixels = panorama.pixels(np.stack(np.broadcast_arrays(bearing, drop), axis=-1))
            return 2 * pixels / (panorama.width, panorama.height) - 1

        right, ahead = np.moveaxis(self.grid.centres().astype(np.float32), -1, 0)
        self.right, self.ahead = _tensor(right[0]), _tensor(ahead[:, :1])
        bearing = (np.arctan2(right, ahead) + yaw + math.pi) % (2 * math.pi) - math.pi
        distance = np.hypot(right, ahead).clip(0.3)
        places = in_panorama(bearing, mount.height_m / distance)
        self.grid_in_panorama = _tensor(places)

        nearest, furthest = math.log(distance.min()) - 0.1, math.log(distance.max()) + 0.1
        rings = np.linspace(nearest, furthest, min(math.ceil((furthest - nearest) / RING_STEP), MOST_RINGS))
        self.log_rings, step = _tensor(rings), rings[1] - rings[0]
        ring = 2 * ((np.log(distance) - nearest) / step + 0.5) / len(rings) - 1
        self.grid_in_rings = _tensor(np.dstack([places[..., 0], ring]))
        radii = np.exp(rings)[:, None]
        drops = mount.height_m / radii
        lower = np.maximum(drops + FOOT_ROWS / FOCAL, mount.height_m / (radii - FOOT_DEPTH_M).clip(0.1))
        self.rings_in_panorama, self.before_rings = (_tensor(in_panorama(columns, each)) for each in (drops, lower))


def read_at(maps: Tensor, places: Tensor) -> Tensor:
    """Read C × H × W maps at … × 2 places that span -1 to 1."""
    return F.grid_sample(maps[None], places[None], padding_mode="border", align_corners=False)[0]


def _tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))
