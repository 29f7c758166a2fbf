"""The paper's encoders. Each turns one posed picture into a term of the scene's representation."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.fast import convolution

POSE = 7
CORE_SIZE = 16


def tiled(vectors: Tensor, size: int = CORE_SIZE) -> Tensor:
    return vectors[..., None, None].expand(-1, -1, size, size).contiguous(memory_format=torch.channels_last)


class Encoder(nn.Module):
    channels: int
    """Of what `at` returns."""

    def digest(self, representation: Tensor) -> Tensor:
        """Do whatever work on the summed representation all of a scene's queries can share."""
        return representation

    def at(self, digested: Tensor, poses: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the cores' 16×16 input, and a first sketch of the picture if the encoder makes one.

        `poses` is scenes × queries × 7. An input that no query changes comes once for each scene.
        """
        return digested.expand(-1, -1, CORE_SIZE, CORE_SIZE), None


class Tower(Encoder):
    def __init__(self, width: int, *, pool: bool) -> None:
        super().__init__()
        self.channels, self.pool, half = width, pool, width // 2
        self.stem = nn.Conv2d(3, width, 2, 2)
        self.first, self.first_down = nn.Conv2d(width, half, 3, padding=1), nn.Conv2d(half, width, 2, 2)
        self.first_skip = nn.Conv2d(width, width, 2, 2)
        self.second, self.second_out = (
            nn.Conv2d(width + POSE, half, 3, padding=1),
            nn.Conv2d(half, width, 3, padding=1),
        )
        self.second_skip = nn.Conv2d(width + POSE, width, 3, padding=1)
        self.out = nn.Conv2d(width, width, 1)

    def forward(self, pictures: Tensor, poses: Tensor) -> Tensor:
        features = self.stem(pictures).relu_()
        features = self.first_down(_rectified(features, self.first)).relu_() + self.first_skip(features).relu_()
        joined = _rectified(torch.cat([features, tiled(poses)], dim=1), self.second, self.second_skip)
        inner, skip = joined.split([self.channels // 2, self.channels], dim=1)
        features = self.out(_rectified(inner, self.second_out) + skip).relu_()
        return features.mean(dim=(2, 3), keepdim=True) if self.pool else features


class Pyramid(Encoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = width
        steps = (
            (3 + POSE, width // 8, 2),
            (width // 8, width // 4, 2),
            (width // 4, width // 2, 2),
            (width // 2, width, 8),
        )
        self.layers = nn.Sequential(
            *(layer for a, b, size in steps for layer in (nn.Conv2d(a, b, size, size), nn.ReLU(inplace=True)))
        )

    def forward(self, pictures: Tensor, poses: Tensor) -> Tensor:
        return self.layers(torch.cat([pictures, tiled(poses, pictures.shape[-1])], dim=1))


def _rectified(features: Tensor, *layers: nn.Conv2d) -> Tensor:
    """Apply size-keeping layers to one input, as one convolution."""
    weight, bias = (torch.cat([getattr(layer, part) for layer in layers]) for part in ("weight", "bias"))
    result = convolution(weight)(features)
    return F.relu(result + bias.to(result.dtype)[:, None, None], inplace=True)
