"""A target camera and its context views, in the target's own axes and scale, so that no world frame matters."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from viewsmith.geometry import Array, Camera, Lens

LEAST_FORWARD = 0.35
"""Depth is along the optical axis, but a ray further from it than this cosine counts as if at that angle."""
LOG_SPACING_BASELINES = 3.0
"""Nearer than this many baselines, planes are spaced by the logarithm of depth; further, by its inverse."""
SHARPEST_ANGLE = 0.002


class DepthRange(NamedTuple):
    near: float
    far: float

    @classmethod
    def around(cls, depths: Array, margin: float = 0.2, outliers_percent: float = 1.5) -> "DepthRange":
        """Hold these depths, with room for what they missed."""
        low, high = np.percentile(1 / depths, (outliers_percent, 100 - outliers_percent))
        room = margin * max(high - low, 0.3 * high)
        return cls(1 / (high + room), 1 / max(low - room, 0.3 * low))


class Rig(NamedTuple):
    """Depth goes by its `level`, from 0 at the far end of the range to 1 at the near end."""

    rays: Tensor
    """3 × H × W: the point at a depth is its ray times that depth."""
    projections: Tensor
    """V × 3 × 4: from a ray and an inverse depth to a view's homogeneous coordinates, which span -1 to 1."""
    centres: Tensor
    """V × 3."""
    presence: Tensor
    """V: from 0 to 1, so that a view fades in and out along a path."""
    spacing: Tensor
    """The inverse depth is sinh(lerp(spacing[0], spacing[1], level)) × spacing[2]."""
    units: Tensor
    """The unit of length in the capture's own, and the target's focal length."""

    def inverse_depth(self, level: Tensor) -> Tensor:
        """`level` is B × K × H × W, or broadcasts to that."""
        low, high, gain = self.spacing[..., None, None].split(1, dim=1)
        grown = (low + (high - low) * level).clamp(min=1e-4).exp()
        return (grown - 1 / grown) * (gain / 2)

    def level(self, depth: Tensor) -> Tensor:
        """`depth` is in the capture's units."""
        low, high, gain = self.spacing[..., None, None].split(1, dim=1)
        return ((self.units[:, :1, None, None] / gain / depth).asinh() - low) / (high - low)

    def project(self, rays: Tensor, inverse_depth: Tensor) -> tuple[Tensor, Tensor]:
        """Return B × V × K × H × W places (× 2) and depth ratios. A point behind a view lies far outside it."""
        columns = self.projections[..., None, None, None]
        turned = sum(columns[:, :, :, axis] * rays[:, None, None, None, axis] for axis in range(3))
        x, y, z = (turned + columns[:, :, :, 3] * inverse_depth[:, None, None]).unbind(2)
        scale = 1 / z.clamp(min=1e-4)
        return torch.stack([x * scale + 4 * (z < 1e-4), y * scale], dim=-1), z

    def angles(self, rays: Tensor, inverse_depth: Tensor) -> Tensor:
        """Return B × V × H × W angles between the target's ray to each point and each view's."""
        centres, lengths = self.centres[..., None, None], rays.square().sum(dim=1, keepdim=True)
        onward = (centres * rays[:, None]).sum(dim=2)
        aside = (centres.square().sum(dim=2) * lengths - onward.square()).clamp(min=0).sqrt()
        # A view on the ray itself still sees the point at another scale.
        apart = (aside + 0.08 * onward.abs()) * inverse_depth
        return torch.atan2(apart, lengths - onward * inverse_depth)

    def closeness(self, angles: Tensor) -> Tensor:
        """How much each view should count before any picture is looked at; the best has 1."""
        weights = self.presence[..., None, None] / (angles + SHARPEST_ANGLE)
        return weights / weights.amax(dim=1, keepdim=True)


def stacked(rigs: Sequence[Rig]) -> Rig:
    return Rig(*map(torch.stack, zip(*rigs, strict=True)))


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def depth_rays(lens: Lens) -> Tensor:
    rays = lens.pixel_rays()
    return torch.from_numpy(rays / rays[..., 2:].clip(LEAST_FORWARD)).float().permute(2, 0, 1).contiguous()


def rig_of(target: Camera, views: Sequence[Camera], depths: DepthRange, presence: Array | None = None) -> Rig:
    """The views' lenses must be pinholes."""
    presence = np.ones(len(views)) if presence is None else presence
    centres = (np.array([view.position for view in views]) - target.position) @ target.rotation
    baseline = float(np.average(np.linalg.norm(centres, axis=1), weights=presence))
    knee = LOG_SPACING_BASELINES * max(baseline, 0.01 * depths.near)
    low, high = math.asinh(knee / depths.far), math.asinh(knee / depths.near)
    unit = knee / math.sinh((low + high) / 2)
    projections = []
    for view, centre in zip(views, centres / unit, strict=True):
        lens = view.lens
        intrinsics = np.array(
            [[lens.fx, 0, lens.cx - lens.width / 2], [0, lens.fy, lens.cy - lens.height / 2], [0, 0, 1]]
        )
        linear = np.diag([2 / lens.width, 2 / lens.height, 1]) @ intrinsics @ view.rotation.T @ target.rotation
        projections.append(np.column_stack([linear, -linear @ centre]))
    rest = projections, centres / unit, presence, (low, high, unit / knee), (unit, target.lens.fx)
    return Rig(depth_rays(target.lens), *(torch.from_numpy(np.array(values, np.float32)) for values in rest))
