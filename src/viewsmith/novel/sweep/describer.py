"""Learned features of each view. They place things that are seen from too far apart for their colours to match."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from viewsmith.nn.blocks import Block, doubled
from viewsmith.novel.sweep.matching import CHANNELS, inside, warped
from viewsmith.novel.sweep.rig import Rig

FEATURES = 8


class Describer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widths = CHANNELS + 2, width, 2 * width, 3 * width
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.bottom, self.overall = Block(widths[3]), nn.Conv2d(widths[3], widths[3], 1)
        self.ups = nn.ModuleList([nn.Conv2d(widths[3], widths[2], 1), nn.Conv2d(widths[2], widths[1], 1)])
        self.decode = nn.ModuleList([Block(widths[2]), Block(widths[1])])
        self.head = nn.Conv2d(width, FEATURES, 1)

    def forward(self, half: Tensor) -> Tensor:
        """Turn … × CHANNELS maps into … × FEATURES maps of half their size."""
        maps = half.flatten(0, -4)
        rows, columns = (torch.linspace(-1, 1, side, device=half.device) for side in maps.shape[2:])
        place = torch.stack(torch.meshgrid(2 * rows, columns, indexing="ij")).expand(len(maps), -1, -1, -1)
        maps = torch.cat([4 * maps[:, :3] - 2, maps[:, 3:4], 3 * maps[:, 4:] - 1.5, place], dim=1)
        levels = [self.downs[0](maps.contiguous(memory_format=torch.channels_last))]
        for down in self.downs[1:]:
            levels.append(down(levels[-1].relu()))
        maps = levels.pop()
        maps = self.bottom(maps + self.overall(maps.relu().mean(dim=(2, 3), keepdim=True)))
        for up, decode in zip(self.ups, self.decode, strict=True):
            maps = decode(doubled(up(maps), levels[-1]) + levels.pop())
        return (2 * self.head(maps).float()).contiguous().unflatten(0, half.shape[:-3])


class Gatherer(nn.Module):
    """Asks each view what it makes of a point at that distance from it, and averages the answers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.judge, self.mix = nn.Linear(FEATURES + 2, 2 * FEATURES), nn.Linear(2 * FEATURES, width)

    def forward(self, rig: Rig, described: Tensor, rays: Tensor, levels: Tensor) -> Tensor:
        """Return B × D × H × W × width."""
        with torch.no_grad():
            inverse_depth = rig.inverse_depth(levels)
            places, ratios = rig.project(rays, inverse_depth)
            angles = rig.angles(rays, inverse_depth.new_ones(1, 1, 1, 1))
            distance = 3 * (ratios / inverse_depth[:, None]).clamp(0.1, 4.0).log()
            facts = torch.stack([distance, angles[:, :, None].expand_as(distance) - 1], dim=2)
            even = inside(places) * rig.presence[..., None, None, None]
            shares = torch.stack([even, even * rig.closeness(angles)[:, :, None]], dim=2)
            shares = shares / (shares.sum(dim=1, keepdim=True) + 0.1)
        inputs = torch.cat([warped(described, places), facts], dim=2).flatten(0, 1).flatten(2)
        weight = self.judge.weight.expand(len(inputs), -1, -1)
        answers = torch.baddbmm(self.judge.bias[:, None], weight, inputs).relu_()
        pooled = (answers.view(*shares.shape[:3], FEATURES, *shares.shape[3:]) * shares[:, :, :, None]).sum(dim=1)
        return self.mix(pooled.flatten(1, 2).movedim(1, -1))
