"""The training of `lift`'s generator, on pictures alone, with the network that labels held fixed."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from viewsmith.bird.lift.network import Lift
from viewsmith.bird.result import Layer
from viewsmith.files.models import ModelFile
from viewsmith.nn.adversarial import feature_matching, judged_fake, judged_real, patch_discriminator
from viewsmith.nn.metrics import ssim
from viewsmith.nn.stored import StoredModel
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Progress, Recipe, Update

WEIGHTS = {"pixel": 10, "squared": 30, "structure": 2, "adversarial": 0.01, "feature_matching": 0.1}
CROPPED = 31


def _retouched(model: Lift, batch: Batch) -> Tensor:
    return model.retoucher(batch["sketch"], batch["homography"], _layers(batch))


def _layers(batch: Batch) -> Tensor:
    return (batch["layers"] * 255).round()


class RetouchRecipe(Recipe):
    model: Lift
    headline = "pixel", "structure", "discriminator"

    def __init__(self, model: Lift, learning_rate: float) -> None:
        super().__init__()
        self.model, self.learning_rate, self.discriminator = model, learning_rate, patch_discriminator(8, 3)

    def start_from(self, file: ModelFile) -> None:
        self.model.load_frozen(file, "reads_feet")

    def optimisers(self) -> dict[str, Optimizer]:
        judge = Adam(self.discriminator.parameters(), self.learning_rate / 3, betas=(0.5, 0.999))
        return {"discriminator": judge, "generator": Muon(self.model.retoucher.parameters(), self.learning_rate, 0.05)}

    def rate_factor(self, progress: Progress) -> float:
        return progress.warm_decay()

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        # A random part of the grid, as a few hundred pairs would soon be known by heart.
        top, left = torch.randint(CROPPED + 1, (2,)).tolist()
        batch = {name: maps[..., top : top - CROPPED - 1, left : left - CROPPED - 1] for name, maps in batch.items()}
        fake = _retouched(self.model, batch) * batch["in_view"]
        # Seen ground is not its to change, so must not give it away to the discriminator.
        real = torch.where(_layers(batch) > Layer.SEEN_GROUND, batch["bird"], fake.detach())
        # The discriminator and SSIM take two pictures a step; more would cost as much as the generator.
        few_fake, few_real = fake[:2], real[:2]
        true_scores, fake_scores = self.discriminator(torch.cat([few_real, few_fake.detach()]) * 2 - 1).chunk(2)
        judgement = judged_real(true_scores, "least-squares") + judged_fake(fake_scores, "least-squares")
        yield Update("discriminator", {"discriminator": judgement})

        true_features, features = self.discriminator[:-1](torch.cat([few_real, few_fake]) * 2 - 1).chunk(2)
        # The features grow as the discriminator gets surer, and would drown every other loss.
        energy = self.mean_over_ranks(true_features.detach().float().square().sum()) + 1
        losses = {
            "pixel": F.l1_loss(fake, real),
            "squared": F.mse_loss(fake, real),
            "structure": 1 - ssim(few_fake.mean(dim=1, keepdim=True), few_real.mean(dim=1, keepdim=True)).mean(),
            "adversarial": judged_real(self.discriminator[-1](features), "least-squares"),
            "feature_matching": feature_matching(features, true_features, self.mean_over_ranks) / energy,
        }
        yield Update("generator", {name: WEIGHTS[name] * loss for name, loss in losses.items()})

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        assert isinstance(model, Lift)
        return [batch["homography"], batch["bird"], batch["sketch"], _retouched(model, batch)]
