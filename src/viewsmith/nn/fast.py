"""Faster forms of standard operations, equal to them within rounding."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

TILE = 4
POINTS = 0, 1, -1, 0.5, -2, -0.5, 2
FEWEST_CHANNELS = 96

Convolution = Callable[[Tensor], Tensor]


def tanh(values: Tensor) -> Tensor:
    """PyTorch's own is some ten times slower on AMD processors."""
    if values.device.type != "cpu" or values.dtype != torch.float32:
        return values.tanh()
    return 2 * torch.sigmoid(2 * values) - 1


class InstanceNorm(nn.GroupNorm):
    """One group a channel, which unlike InstanceNorm2d keeps memory channels last."""

    def __init__(self, channels: int, affine: bool = True) -> None:
        super().__init__(channels, channels, affine=affine)

    def forward(self, maps: Tensor) -> Tensor:
        if not maps.requires_grad or maps.device.type != "cpu":
            return super().forward(maps)
        # Group norm's backward pass is over ten times slower than that of a batch norm on each sample.
        options = self.weight, self.bias, None, None, True, 0.0, self.eps, False
        parts = [torch.batch_norm(sample, *options) for sample in maps.split(1)]
        return torch.cat(parts) if len(parts) > 1 else parts[0]


class Upward(nn.ConvTranspose2d):
    """On a CPU, oneDNN takes as long for the gradient of this layer's bias as for all the rest."""

    def forward(self, maps: Tensor, output_size: list[int] | None = None) -> Tensor:
        if self.bias is None or not maps.requires_grad or maps.device.type != "cpu":
            return super().forward(maps, output_size)
        maps = F.conv_transpose2d(maps, self.weight, None, self.stride, self.padding, self.output_padding)  # type: ignore[arg-type]
        # A whole row of biases, as adding a few channels at a time is slow too.
        return maps.add_(self.bias.to(maps.dtype).repeat(1, maps.shape[3], 1).movedim(-1, 0))


def convolution(weight: Tensor) -> Convolution:
    """Prepare a size-keeping convolution, with no bias, to be applied any number of times.

    Wide fp32 layers on a CPU use Winograd's algorithm (Lavin and Gray, 2016), which needs a quarter of
    the multiplications at 3×3 and a sixth at 5×5. In bf16 its rounding errors would be too large.
    """
    outputs, inputs, size, _ = weight.shape
    on_cpu = weight.device.type == "cpu" and not torch.is_autocast_enabled("cpu") and not torch.compiler.is_exporting()
    if not on_cpu or size not in (3, 5) or min(inputs, outputs) < FEWEST_CHANNELS:
        return partial(F.conv2d, weight=weight.contiguous(memory_format=torch.channels_last), padding=size // 2)
    spread = _transforms(size, TILE, weight.dtype)[1]
    taps = weight.permute(2, 3, 0, 1).reshape(size * size, -1)
    return partial(_winograd, kernels=(spread @ taps).view(-1, outputs, inputs), size=size)


def _winograd(images: Tensor, kernels: Tensor, size: int) -> Tensor:
    """`images` must be square, with a side that is a multiple of TILE."""
    batch, channels, side, _ = images.shape
    cut, _, gather = _transforms(size, side, images.dtype)
    tiles, span = side // TILE, TILE + size - 1
    rows = torch.bmm(cut.expand(batch, -1, -1), images.permute(0, 2, 3, 1).reshape(batch, side, -1)).view(
        -1, side, channels
    )
    both = torch.bmm(cut.expand(len(rows), -1, -1), rows).view(batch, span, tiles, span, tiles, channels)
    products = both.permute(1, 3, 0, 2, 4, 5).reshape(span * span, -1, channels) @ kernels.mT
    result = (gather @ products.flatten(1)).view(TILE, TILE, batch, tiles, tiles, -1)
    return result.permute(2, 3, 0, 4, 1, 5).reshape(batch, side, side, -1).permute(0, 3, 1, 2)


@lru_cache
@torch.inference_mode(False)
def _transforms(size: int, side: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Return the Toom-Cook matrices: for one axis of the input (padding and tiling too), kernels and output."""
    span = TILE + size - 1

    def evaluation(terms: int) -> np.ndarray:
        """Evaluates a polynomial at the points, and at infinity."""
        return np.vstack([np.vander(POINTS[: span - 1], terms, increasing=True), np.eye(terms)[-1]])

    cut: np.ndarray = np.zeros((span, side // TILE, side + size - 1))
    for tile in range(side // TILE):
        cut[:, tile, tile * TILE : tile * TILE + span] = np.linalg.inv(evaluation(span)).T
    cut = cut[..., size // 2 : size // 2 + side].reshape(-1, side)
    spread, gather = (
        np.kron(evaluation(size), evaluation(size)),
        np.kron(evaluation(TILE), evaluation(TILE)).T,
    )
    return (
        torch.tensor(cut, dtype=dtype),
        torch.tensor(spread, dtype=dtype),
        torch.tensor(gather, dtype=dtype),
    )
