"""Adversarial losses on a discriminator's raw scores, and the discriminators of picture-to-picture GANs."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.fast import InstanceNorm

AdversarialForm = Literal["logistic", "least-squares"]
Norm = Callable[[int], nn.Module]
MOST_COLUMNS_AS_MATRIX = 12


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
    """A 3×3 layer of stride 2. Small maps go through a matrix product, as oneDNN would spend its time reordering
    the weights, and in bf16 gives wrong gradients for a single column."""

    def forward(self, maps: Tensor) -> Tensor:
        if maps.shape[3] > MOST_COLUMNS_AS_MATRIX:
            return super().forward(maps)
        patches = F.pad(maps, (1, 1, 1, 1)).unfold(2, 3, 2).unfold(3, 3, 2).movedim(1, -1)
        weight = self.weight.movedim(1, -1).flatten(1)
        outputs = F.linear(patches.reshape(-1, weight.shape[1]), weight, self.bias)
        return outputs.unflatten(0, patches.shape[:3]).movedim(-1, 1)


def patch_discriminator(width: int, halvings: int, inputs: int = 3) -> nn.Sequential:
    widths = [inputs, *(width << level for level in range(halvings))]
    layers = [(_Halving(a, b, 3, 2, 1), nn.LeakyReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(layer for pair in layers for layer in pair), nn.Conv2d(widths[-1], 1, 1))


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
        *_dcgan_stages(inputs, width, halvings, InstanceNorm),
        dcgan_stage(widest // 2, widest, InstanceNorm, stride=1),
        nn.Conv2d(widest, 1, 4, padding=1),
    )


def whole_picture_discriminator(width: int, halvings: int, rows: int, columns: int) -> nn.Sequential:
    head = nn.Conv2d(width << (halvings - 1), 1, (rows >> halvings, columns >> halvings))
    return nn.Sequential(*_dcgan_stages(3, width, halvings, nn.BatchNorm2d), head)
