"""Adversarial losses on a discriminator's raw scores, and a PatchGAN discriminator."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

AdversarialForm = Literal["logistic", "least-squares"]


def judged_real(scores: Tensor, form: AdversarialForm) -> Tensor:
    """Low where scores say "real": a discriminator's loss on true pictures, and a generator's on its own."""
    return (F.softplus(-scores.float()) if form == "logistic" else (scores.float() - 1).square()).mean()


def judged_fake(scores: Tensor, form: AdversarialForm) -> Tensor:
    return (F.softplus(scores.float()) if form == "logistic" else scores.float().square()).mean()


def feature_matching(fake: Tensor, real: Tensor, mean_over_ranks: Callable[[Tensor], Tensor]) -> Tensor:
    """The squared distance between the mean feature maps of two batches, taken over all ranks."""
    gap = fake.float().mean(dim=0) - real.detach().float().mean(dim=0)
    return (gap + (mean_over_ranks(gap) - gap).detach()).square().sum()


def patch_discriminator(width: int, halvings: int) -> nn.Sequential:
    widths = [3, *(width << level for level in range(halvings))]
    layers = [(nn.Conv2d(a, b, 3, 2, 1), nn.LeakyReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(layer for pair in layers for layer in pair), nn.Conv2d(widths[-1], 1, 1))
