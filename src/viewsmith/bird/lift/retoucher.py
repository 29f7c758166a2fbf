"""The generator of `lift`: it repaints a sketched top view's hidden ground, and touches up its vehicles.

Pixel losses reward fading whatever is not placed exactly, so it can only tint a vehicle, and cannot change an
obstacle at all.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.bird.result import Layer
from viewsmith.nn.blocks import Block, doubled

RESOLUTION_M = 0.1
"""The scale at which it was trained."""
WIDTH, PATCH = 24, 4
MOST_ON_VEHICLES = 0.08
"""Of the range of a colour."""


class Retoucher(nn.Module):
    def __init__(self, paints_vehicles: bool) -> None:
        super().__init__()
        self.paints_vehicles = paints_vehicles
        self.stem = nn.Conv2d(6 + len(Layer) - 1, WIDTH, PATCH, PATCH)
        self.downs = nn.ModuleList(nn.Conv2d(width, 2 * width, 3, 2, 1) for width in (WIDTH, 2 * WIDTH))
        self.bottom = nn.Sequential(*(Block(4 * WIDTH, dilation) for dilation in (1, 2, 4)))
        self.ups = nn.ModuleList(nn.Conv2d(2 * width, width, 1) for width in (2 * WIDTH, WIDTH))
        self.decode = nn.ModuleList(Block(width) for width in (2 * WIDTH, WIDTH))
        self.head = nn.Conv2d(WIDTH, 4, 1)
        # It starts by changing nothing.
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    @property
    def trained(self) -> bool:
        return bool(self.head.weight.any())

    def forward(self, sketch: Tensor, flat: Tensor, layers: Tensor, resolution_m: float = RESOLUTION_M) -> Tensor:
        """Pictures are RGB in [0, 1]; `layers` has one channel of Layer numbers."""
        maps = [sketch, flat, layers.float()]
        if (shrink := resolution_m / RESOLUTION_M) < 1:
            maps = [F.interpolate(each, [max(round(side * shrink), 1) for side in each.shape[2:]]) for each in maps]
        correction = F.interpolate(self._correction(*maps).contiguous(), sketch.shape[2:], mode="bilinear")
        filled = layers == Layer.FILLED_GROUND
        change = correction[:, :3] + correction[:, 3:] * filled * (sketch - 0.5)
        limit = filled + MOST_ON_VEHICLES * self.paints_vehicles * (layers == Layer.VEHICLE)
        return sketch + change.clamp(-limit, limit)

    def _correction(self, sketch: Tensor, flat: Tensor, layers: Tensor) -> Tensor:
        """Return a colour to add and a gain, at a quarter of the size. Being smooth, they keep the sketch sharp."""
        masks = [(layers == layer).float() for layer in list(Layer)[1:]]
        inputs = torch.cat([4 * sketch - 2, 4 * (flat - sketch), *masks], dim=1)
        inputs = F.pad(inputs, (0, -inputs.shape[3] % PATCH, 0, -inputs.shape[2] % PATCH))
        levels = [self.stem(inputs.contiguous(memory_format=torch.channels_last))]
        for down in self.downs:
            levels.append(down(levels[-1].relu()))
        features = self.bottom(levels.pop())
        for up, decode in zip(self.ups, self.decode, strict=True):
            features = decode(doubled(up(features), levels[-1]) + levels.pop())
        return self.head(features).float() / 4
