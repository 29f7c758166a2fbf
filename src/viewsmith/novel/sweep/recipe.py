"""The training of `sweep`: pixel and structural losses, GAQN's two adversarial ones, and true depth where known."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from viewsmith.nn.adversarial import feature_matching, judged_fake, judged_real, patch_discriminator
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.novel.sweep.matching import halved
from viewsmith.novel.sweep.mixture import MixtureBatches
from viewsmith.novel.sweep.network import STEPS, STRIDE, Drawing, Sweep, SweepSettings
from viewsmith.novel.sweep.own_shots import Albums, OwnBatches, crop_sides
from viewsmith.novel.sweep.rig import Rig
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update

PLANE_COUNTS = 32, 24, 32, 16, 32, 48, 24
JUDGED = 2
"""The discriminator sees this many pictures a step; more would cost a good share of the step."""


@settings
class SweepPreset(Preset):
    network: SweepSettings = SweepSettings()
    learning_rate: PositiveFloat = 4e-3
    adversarial: NonNegativeFloat = 0.01
    feature_matching: NonNegativeFloat = 0.002
    room_share: Annotated[float, Field(ge=0, le=1)] = 0.45
    """Of procedural steps, those in ring rooms."""

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        if data is None:
            return SweepRecipe(self), MixtureBatches("train", seed, self.room_share)
        albums = Albums(data, "train", seed)
        return SweepRecipe(self), OwnBatches(albums, seed, crop_sides(albums(0)))


def drawn(model: Sweep, batch: Batch, planes: int) -> tuple[Rig, Drawing]:
    rig = Rig(*(batch[name] for name in Rig._fields))
    return rig, model(rig, model.encode(batch["views"]), planes)


def picture_losses(drawing: Drawing, truths: Tensor) -> dict[str, Tensor]:
    errors, half = drawing.pictures - truths, halved(truths)
    smaller = halved(half), half, truths
    return {
        "pixel": 8 * errors.abs().mean(),
        # Each picture's own root, so that easy pictures count too, as they do in a mean PSNR.
        "squared": 8 * (errors.square().mean(dim=(1, 2, 3)) + 1e-5).sqrt().mean(),
        "structure": 2 * (1 - ssim(drawing.pictures, truths).mean()),
        "guesses": torch.stack([F.l1_loss(a.colour, b) for a, b in zip(drawing.estimates, smaller, strict=True)]).sum(),
    }


def _depth_losses(rig: Rig, drawing: Drawing, depths: Tensor) -> dict[str, Tensor]:
    planes = drawing.plane_logits.shape[1]
    true = rig.level(depths).clamp(0, 1 - 1e-6) * (planes - 1)
    # Each of a coarse cell's pixels votes for the two planes beside it.
    votes, logs = F.pixel_unshuffle(true, STRIDE), drawing.plane_logits.log_softmax(dim=1)
    below = votes.long()
    likelihood = torch.lerp(logs.gather(1, below), logs.gather(1, below + 1), votes - below)
    misses = [
        (1 + (estimate.level * (planes - 1) - wanted).abs() / (step / 2)).log().mean()
        for estimate, wanted, step in zip(drawing.estimates[1:], (F.pixel_unshuffle(true, 2), true), STEPS, strict=True)
    ]
    return {"planes": -0.4 * likelihood.mean(), "depth": 0.2 * torch.stack(misses).sum()}


class SweepRecipe(Recipe):
    model: Sweep
    headline = "psnr", "structure", "planes"

    def __init__(self, preset: SweepPreset) -> None:
        super().__init__()
        self.preset, self.model, self.discriminator = preset, Sweep(preset.network), patch_discriminator(8, 3)

    def optimisers(self) -> dict[str, Optimizer]:
        rate = self.preset.learning_rate
        judge = Adam(self.discriminator.parameters(), rate / 4, betas=(0.5, 0.999))
        return {"discriminator": judge, "generator": Muon(self.model.parameters(), rate, 0.02)}

    def rate_factor(self, progress: Progress) -> float:
        return progress.warm_decay()

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        rig, drawing = drawn(self.model, batch, PLANE_COUNTS[progress.step % len(PLANE_COUNTS)])
        truths = batch["truths"]
        fake, real = drawing.pictures[:JUDGED], truths[:JUDGED]
        true_scores, fake_scores = self.discriminator(torch.cat([real, fake.detach()]) * 2 - 1).chunk(2)
        judgement = judged_real(true_scores, "least-squares") + judged_fake(fake_scores, "least-squares")
        yield Update("discriminator", {"discriminator": judgement})

        true_features, features = self.discriminator[:-1](torch.cat([real, fake]) * 2 - 1).chunk(2)
        matching = feature_matching(features, true_features, self.mean_over_ranks)
        losses = picture_losses(drawing, truths) | {
            "adversarial": self.preset.adversarial * judged_real(self.discriminator[-1](features), "least-squares"),
            "feature_matching": self.preset.feature_matching * matching,
        }
        if "depths" in batch:
            losses |= _depth_losses(rig, drawing, batch["depths"])
        yield Update("generator", losses, {"psnr": psnr(drawing.pictures, truths).clamp(max=45).mean()})

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        assert isinstance(model, Sweep)
        truths, drawing = batch["truths"], drawn(model, batch, PLANE_COUNTS[0])[1]
        first_view = F.interpolate(batch["views"][:, 0], truths.shape[2:], mode="area")
        return [first_view, truths, drawing.estimates[-1].level.expand_as(truths), drawing.pictures]
