"""An encoder for short training runs: views are summed in a voxel grid, not in a code with no geometry.

The paper's encoders have to learn projection from millions of scenes. This one is told it.
"""

import math

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.fast import Upward
from viewsmith.nn.stored import settings
from viewsmith.novel.gqn.encoders import Encoder
from viewsmith.novel.gqn.world import SIZE

VIEW_FEATURES, CELL_FEATURES, RAY_FEATURES = 10, 8, 7
RAYS = 32
NEAREST = 0.12


@settings
class VolumeSettings:
    """The defaults hold a ring room."""

    low: tuple[float, float, float] = (-1.07, -1.07, -0.26)
    high: tuple[float, float, float] = (1.07, 1.07, 0.42)
    cells: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 32, 12)
    ray_samples: PositiveInt = 24


def camera_axes(poses: Tensor) -> Tensor:
    """Return the right, down and forward directions of 7-number poses, as rows."""
    sin_yaw, cos_yaw, sin_pitch, cos_pitch = poses[..., 3:].unbind(-1)
    right = sin_yaw, -cos_yaw, torch.zeros_like(sin_yaw)
    down, forward = (
        (sin_pitch * cos_yaw, sin_pitch * sin_yaw, -cos_pitch),
        (cos_pitch * cos_yaw, cos_pitch * sin_yaw, sin_pitch),
    )
    return torch.stack([*right, *down, *forward], dim=-1).unflatten(-1, (3, 3))


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class Volume(Encoder):
    channels = 4 * (RAY_FEATURES + 4)
    low: Tensor
    high: Tensor
    centres: Tensor
    rays: Tensor

    def __init__(self, width: int, volume: VolumeSettings, fov_deg: float) -> None:
        super().__init__()
        self.ray_samples, self.half_fov, levels = (
            volume.ray_samples,
            math.tan(math.radians(fov_deg) / 2),
            volume.cells[2],
        )
        low, high = torch.tensor(volume.low), torch.tensor(volume.high)
        shares = torch.stack(
            torch.meshgrid([(torch.arange(count) + 0.5) / count for count in volume.cells], indexing="ij"),
            dim=-1,
        )
        plane = ((torch.arange(RAYS) + 0.5) / RAYS * 2 - 1) * self.half_fov
        rays = torch.stack([*torch.meshgrid(plane, plane, indexing="xy"), torch.ones(RAYS, RAYS)], dim=-1).flatten(0, 1)
        for name, value in (
            ("low", low),
            ("high", high),
            ("centres", torch.lerp(low, high, shares)),
            ("rays", rays),
        ):
            self.register_buffer(name, value, persistent=False)

        self.view_stem = nn.Conv2d(3, 16, 4, 2, 1)
        self.view_rows = nn.Parameter(torch.zeros(16, SIZE // 2, 1))
        self.view_wide = nn.Sequential(_layer(16, 24, 2), _layer(24, 32, 2), _layer(32, 32), Upward(32, 16, 4, 4))
        self.view_out = nn.Sequential(
            nn.ReLU(), nn.Conv2d(16, 16, 1), nn.ReLU(inplace=True), nn.Conv2d(16, VIEW_FEATURES - 3, 1)
        )

        # Cells are columns of a floor plan with their levels as channels, as 2D convolutions are far cheaper.
        self.cell_in = nn.Sequential(nn.Linear(2 * VIEW_FEATURES + 4, 24), nn.ReLU(inplace=True))
        self.cell_summary = nn.Linear(24, CELL_FEATURES)
        self.plan_in = nn.Sequential(
            nn.Conv2d(levels * CELL_FEATURES, width, 1), nn.ReLU(inplace=True), _layer(width, width)
        )
        self.plan_down = nn.Sequential(_layer(width, 2 * width, 2), _layer(2 * width, 2 * width))
        self.plan_wide = nn.Sequential(_layer(2 * width, 2 * width, 2), _layer(2 * width, 2 * width))
        self.plan_whole = nn.Linear(2 * width, 2 * width)
        self.plan_ups = nn.ModuleList(Upward(2 * width, outputs, 2, 2) for outputs in (2 * width, width))
        self.plan_middle = _layer(2 * width, 2 * width)
        self.plan_out = nn.Sequential(_layer(width, width), nn.Conv2d(width, levels * 16, 1))
        self.cell_skip, self.cell_out = nn.Linear(24, 16), nn.Linear(16, 1 + RAY_FEATURES)
        self.background = nn.Parameter(torch.zeros(RAY_FEATURES))

    def forward(self, pictures: Tensor, poses: Tensor) -> Tensor:
        """Give each cell in view the features of its pixel, their squares and a count of one."""
        centred = pictures * 4 - 2
        features = (self.view_stem(centred) + self.view_rows).relu_()
        features = torch.cat(
            [F.avg_pool2d(centred, 2), self.view_out(features + self.view_wide(features)).float()], dim=1
        )
        with torch.autocast(poses.device.type, enabled=False):
            points = (self.centres.view(-1, 3) - poses[:, None, :3]) @ camera_axes(poses).mT
            plane = points[..., :2] / (points[..., 2:].clamp(min=1e-3) * self.half_fov)
            seen = (plane.abs().amax(dim=-1) < 1).float()[:, None]
            cells = (
                F.grid_sample(features.contiguous(), plane[:, None], padding_mode="border", align_corners=False)[
                    :, :, 0
                ]
                * seen
            )
        return torch.cat([cells, cells * cells, seen], dim=1).unflatten(2, self.centres.shape[:3])

    def digest(self, representation: Tensor) -> Tensor:
        """Turn how well the views agree about each cell into its density and look."""
        sums, squares, count = representation.split(VIEW_FEATURES, dim=1)
        mean, place = sums / count.clamp(min=1), self.centres.movedim(-1, 0).expand(len(sums), -1, -1, -1, -1)
        spread = ((squares / count.clamp(min=1) - mean * mean).clamp(min=0) + 1e-3).sqrt()
        inputs = [mean, 2 * spread, (1 + count).reciprocal() * 4 - 1, place[:, :2].abs(), place[:, 2:] * 3]
        cells = self.cell_in(torch.cat(inputs, dim=1).movedim(1, -1).contiguous())
        fine = self.plan_in(self.cell_summary(cells).flatten(3).movedim(-1, 1))
        middle = self.plan_down(fine)
        wide = self.plan_wide(middle)
        wide = wide + self.plan_whole(wide.mean(dim=(2, 3)))[..., None, None]
        plan = self.plan_out(fine + self.plan_ups[1](self.plan_middle(middle + self.plan_ups[0](wide))))
        hidden = (plan.movedim(1, -1).unflatten(-1, (-1, 16)) + self.cell_skip(cells)).relu_()
        return self.cell_out(hidden).float().movedim(-1, 1)

    def at(self, digested: Tensor, poses: Tensor) -> tuple[Tensor, Tensor]:
        """March each query's rays through the grid."""
        with torch.autocast(poses.device.type, enabled=False):
            size = (self.high - self.low) / 2
            origins = ((poses[..., None, :3] - self.low) / size - 1).flip(-1)
            directions = (self.rays @ camera_axes(poses) / size).flip(-1) + 1e-7
            middles, halves = -origins / directions, directions.abs().reciprocal()
            near = (middles - halves).amax(dim=-1, keepdim=True).clamp(min=NEAREST)
            step = ((middles + halves).amin(dim=-1, keepdim=True) - near).clamp(min=0) / self.ray_samples
            depths = near + step * (torch.arange(self.ray_samples, device=poses.device) + 0.7)
            points = origins[..., None, :] + directions[..., None, :] * depths[..., None]
            density, look = F.grid_sample(digested, points, padding_mode="border", align_corners=False).split(
                [1, RAY_FEATURES], dim=1
            )
            thickness = F.softplus(4 * density - 3) * (12 * step[:, None])
            passed = torch.sigmoid(-thickness.cumsum(dim=-1))  # not exp, which is slow on AMD processors
            passed = passed / (1 - passed)
            weights, sky = -passed.diff(prepend=torch.ones_like(passed[..., :1])), passed[..., -1]
            seen = (weights * look).sum(dim=-1) + sky * self.background[:, None, None]
            extras = [
                sky,
                (weights * depths[:, None]).sum(dim=-1),
                step[:, None, ..., 0] * self.ray_samples,
                near[:, None, ..., 0],
            ]
            maps = torch.cat([seen, *extras], dim=1).transpose(1, 2).reshape(-1, RAY_FEATURES + 4, RAYS, RAYS)
            sketch = F.interpolate(maps[:, :3] + 0.5, size=SIZE, mode="bilinear")
        return F.pixel_unshuffle(maps, 2).contiguous(memory_format=torch.channels_last), sketch
