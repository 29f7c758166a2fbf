"""Adversarial losses on a discriminator's raw scores, and the discriminators of picture-to-picture GANs."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

AdversarialForm = Literal["logistic", "least-squares"]
Norm = Callable[[int], nn.Module]


def judged_real(scores: Tensor, form: AdversarialForm) -> Tensor:
    """Low where scores say "real": a discriminator's loss on true pictures, and a generator's on its own."""
    return (F.softplus(-scores.float()) if form == "logistic" else (scores.float() - 1).square()).mean()


def judged_fake(scores: Tensor, form: AdversarialForm) -> Tensor:
    return (F.softplus(scores.float()) if form == "logistic" else scores.float().square()).mean()


def feature_matching(fake: Tensor, real: Tensor, mean_over_ranks: Callable[[Tensor], Tensor]) -> Tensor:
    """The squared distance between the mean feature maps of two batches, taken over all ranks."""
    gap = fake.float().mean(dim=0) - real.detach().float().mean(dim=0)
    return (gap + (mean_over_ranks(gap) - gap).detach()).square().sum()


class _Halving(nn.Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        # In bf16, oneDNN gives wrong gradients for a single column. A second, of zeros, changes no output.
        return super().forward(F.pad(maps, (0, 1)) if maps.shape[3] == 1 else maps)


def patch_discriminator(width: int, halvings: int, inputs: int = 3) -> nn.Sequential:
    widths = [inputs, *(width << level for level in range(halvings))]
    layers = [(_Halving(a, b, 3, 2, 1), nn.LeakyReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(layer for pair in layers for layer in pair), nn.Conv2d(widths[-1], 1, 1))


def instance_norm(channels: int) -> nn.Module:
    # One group a channel, which unlike InstanceNorm2d keeps memory channels last.
    return nn.GroupNorm(channels, channels)


def dcgan_stage(inputs: int, outputs: int, norm: Norm | None, stride: int = 2) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 4, stride, 1, bias=norm is None)
    return nn.Sequential(convolution, norm(outputs) if norm else nn.Identity(), nn.LeakyReLU(0.2, inplace=True))


def _dcgan_stages(inputs: int, width: int, halvings: int, norm: Norm) -> list[nn.Module]:
    widths = [inputs, *(width << level for level in range(halvings))]
    return [dcgan_stage(a, b, norm if level else None) for level, (a, b) in enumerate(pairwise(widths))]


def pix2pix_discriminator(width: int, halvings: int, inputs: int = 3) -> nn.Sequential:
    """With three halvings, each score sees 70×70 pixels."""
    widest = width << halvings
    return nn.Sequential(
        *_dcgan_stages(inputs, width, halvings, instance_norm),
        dcgan_stage(widest // 2, widest, instance_norm, stride=1),
        nn.Conv2d(widest, 1, 4, padding=1),
    )


def whole_picture_discriminator(width: int, halvings: int, rows: int, columns: int) -> nn.Sequential:
    head = nn.Conv2d(width << (halvings - 1), 1, (rows >> halvings, columns >> halvings))
    return nn.Sequential(*_dcgan_stages(3, width, halvings, nn.BatchNorm2d), head)
