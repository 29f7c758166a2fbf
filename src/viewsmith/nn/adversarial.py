"""Adversarial losses on a discriminator's raw scores."""

from typing import Literal

from torch import Tensor
from torch.nn import functional as F

AdversarialForm = Literal["logistic", "least-squares"]


def judged_real(scores: Tensor, form: AdversarialForm) -> Tensor:
    """Low where scores say "real": a discriminator's loss on true pictures, and a generator's on its own."""
    return (F.softplus(-scores.float()) if form == "logistic" else (scores.float() - 1).square()).mean()


def judged_fake(scores: Tensor, form: AdversarialForm) -> Tensor:
    return (F.softplus(scores.float()) if form == "logistic" else scores.float().square()).mean()
