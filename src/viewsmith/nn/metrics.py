"""PSNR and SSIM of each picture in a batch, for RGB in [0, 1]."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

WINDOW, SIGMA = 11, 1.5


def masked_mean(values: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return values.mean(dim=(1, 2, 3))
    return (values.mean(dim=1, keepdim=True) * mask).sum(dim=(1, 2, 3)) / mask.sum(dim=(1, 2, 3)).clamp(min=1)


def psnr(images: Tensor, truths: Tensor, mask: Tensor | None = None) -> Tensor:
    return -10 * (masked_mean((images.float() - truths).square(), mask) + 1e-10).log10()


def ssim(images: Tensor, truths: Tensor, mask: Tensor | None = None) -> Tensor:
    """Wang et al.'s settings, over the windows that lie wholly inside the picture and the mask."""
    with torch.autocast(images.device.type, enabled=False):
        x, y = images.float().contiguous(), truths.float().contiguous()
        mean_x, mean_y = _windowed(x), _windowed(y)
        product, squares = mean_x * mean_y, mean_x.square() + mean_y.square()
        covariance, variances = _windowed(x * y) - product, _windowed(x * x + y * y) - squares
        similarity = (
            (2 * product + 0.01**2) * (2 * covariance + 0.03**2) / ((squares + 0.01**2) * (variances + 0.03**2))
        )
        return masked_mean(similarity, None if mask is None else (_windowed(1 - mask.float()) <= 0).float())


def _windowed(images: Tensor) -> Tensor:
    # Products with band matrices: on a CPU, several times faster than depthwise convolutions.
    rows, columns = images.shape[2:]
    return _band(rows, images.device).T @ (images @ _band(columns, images.device))


@lru_cache(maxsize=16)
@torch.inference_mode(False)
def _band(size: int, device: torch.device) -> Tensor:
    offsets = torch.arange(size)[:, None] - torch.arange(size - WINDOW + 1) - WINDOW // 2
    weights = torch.exp(-0.5 * (offsets / SIGMA) ** 2) * (offsets.abs() <= WINDOW // 2)
    return F.normalize(weights, p=1, dim=0).to(device)
