"""A target camera and its context views, in the target's own axes and scale, so that no world frame matters."""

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
    def around(cls, depths: Array, margin: float = 0.2, outliers_percent: float = 1.5) -> DepthRange:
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
        turned = columns[:, :, :, 0] * rays[:, None, None, None, 0]
        for axis in 1, 2:
            turned = torch.addcmul(turned, columns[:, :, :, axis], rays[:, None, None, None, axis])
        points = torch.addcmul(turned, columns[:, :, :, 3], inverse_depth[:, None, None])
        # Left as two planes in memory: interleaving them would cost more than the projection.
        return (points[:, :, :2] / points[:, :, 2:].clamp(min=1e-6)).movedim(2, -1), points[:, :, 2]

    def angles(self, rays: Tensor, inverse_depth: Tensor) -> Tensor:
        """Return B × V × H × W angles between the target's ray to each point and each view's."""
        centres, lengths = self.centres[..., None, None], rays.square().sum(dim=1, keepdim=True)
        onward = (centres * rays[:, None]).sum(dim=2)
        aside = (centres.square().sum(dim=2) * lengths - onward.square()).clamp(min=0).sqrt()
        # A view on the ray itself still sees the point at another scale.
        apart = (aside + 0.08 * onward.abs()) * inverse_depth
        # Nor is a view close, wherever it stands, if it looks elsewhere.
        x, y = self.project(rays, inverse_depth)[0][:, :, 0].abs().unbind(-1)
        astray = (torch.maximum(x, y) - 1).clamp(0.0, 0.5) * 0.3
        return torch.maximum(torch.atan2(apart, lengths - onward * inverse_depth), astray)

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
    lenses = [(lens.fx, lens.fy, lens.cx, lens.cy) for lens in (view.lens for view in views)]
    sizes = np.array([(view.lens.width, view.lens.height) * 2 for view in views])
    poses, shares = [view.world_from_camera for view in views], np.array(lenses) / sizes
    given = (
        target.lens.fx,
        target.world_from_camera,
        poses,
        shares,
        depths,
        np.ones(len(views)) if presence is None else presence,
    )
    # In doubles, as a capture may lie far from its origin.
    return rig_from(depth_rays(target.lens), *(torch.from_numpy(np.array(values, float)) for values in given))


def rig_from(
    rays: Tensor, focal: Tensor, target: Tensor, poses: Tensor, lenses: Tensor, depths: Tensor, presence: Tensor
) -> Rig:
    """Poses are world_from_camera. `lenses` has fx, fy, cx and cy as shares of each view's width and height."""
    centres = (poses[:, :3, 3] - target[:3, 3]) @ target[:3, :3]
    baseline = (centres.norm(dim=1) * presence).sum() / presence.sum()
    knee = LOG_SPACING_BASELINES * torch.maximum(baseline, 0.01 * depths[0])
    high, low = (knee / depths).asinh()
    gain = 1 / ((low + high) / 2).sinh()
    centres, turns = centres / (knee * gain), poses[:, :3, :3].mT @ target[:3, :3]
    sideways = 2 * lenses[:, :2, None] * turns[:, :2] + (2 * lenses[:, 2:, None] - 1) * turns[:, 2:]
    linear = torch.cat([sideways, turns[:, 2:]], dim=1)
    projections = torch.cat([linear, -linear @ centres[:, :, None]], dim=2)
    rest = projections, centres, presence, torch.stack([low, high, gain]), torch.stack([knee * gain, focal])
    return Rig(rays, *(values.float() for values in rest))
