"""The network that reads a sweep's whole volume. It takes any number of planes that four divides.

Volumes are B × D × H × W × C in memory, which lets 2D convolutions run across a plane or along the rays with no copy.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TRACED = 4
"""How many channels say what lies in front."""


def across(layer: Callable[[Tensor], Tensor], volume: Tensor) -> Tensor:
    return layer(volume.flatten(0, 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).unflatten(0, volume.shape[:2])


class VolumeBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.across = nn.Conv2d(channels, channels, 3, padding=1)
        self.along = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))

    def forward(self, volume: Tensor) -> Tensor:
        rays = across(self.across, volume.relu()).relu().flatten(2, 3).permute(0, 3, 1, 2)
        return volume + self.along(rays).permute(0, 2, 3, 1).unflatten(2, volume.shape[2:4])


class RayContext(nn.Module):
    """Tells each point of its ray as a whole: the strongest of each feature, and how much lies nearer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.whole, self.nearer = nn.Linear(channels, channels), nn.Linear(TRACED, channels)

    def forward(self, volume: Tensor) -> Tensor:
        behind = (2 * volume[..., :TRACED]).float().softmax(dim=1).cumsum(dim=1)
        return volume + self.whole(volume.amax(dim=1, keepdim=True)) + self.nearer(behind - 0.5)


class VolumeNet(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        widths = width, 2 * width, 4 * width
        self.stem = nn.Linear(inputs, width)
        self.downs = nn.ModuleList(nn.Conv2d(each, 2 * each, 3, 2, 1) for each in widths[:2])
        self.encode = nn.ModuleList(nn.Sequential(VolumeBlock(each), RayContext(each)) for each in widths)
        self.overall, self.bottom = nn.Linear(widths[2], widths[2]), VolumeBlock(widths[2])
        self.ups = nn.ModuleList(nn.Linear(2 * each, each) for each in widths[1::-1])
        self.decode = nn.ModuleList(VolumeBlock(each) for each in widths[1::-1])
        self.score = nn.Linear(width, 1)

    def forward(self, evidence: Tensor, opinions: Tensor) -> tuple[Tensor, Tensor]:
        """Return each point's logit, and its features."""
        levels = [self.encode[0](self.stem(evidence) + opinions)]
        for down, encode in zip(self.downs, self.encode[1:], strict=True):
            levels.append(encode(across(down, torch.maximum(levels[-1][:, ::2], levels[-1][:, 1::2]))))
        volume = levels.pop()
        volume = self.bottom(volume + self.overall(volume.relu().mean(dim=(2, 3), keepdim=True)))
        for up, decode in zip(self.ups, self.decode, strict=True):
            skip = levels.pop()
            larger = across(lambda maps: F.interpolate(maps, scale_factor=2, mode="bilinear"), up(volume))
            larger = larger[:, :, None, : skip.shape[2], : skip.shape[3]]
            volume = decode((skip.unflatten(1, (-1, 2)) + larger).flatten(1, 2))
        return 2 * self.score(volume)[..., 0].float(), volume
