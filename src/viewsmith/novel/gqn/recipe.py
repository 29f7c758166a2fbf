"""The training of GQN and GAQN. Equation numbers are those of the GAQN paper."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from viewsmith.errors import InputError
from viewsmith.nn.adversarial import AdversarialForm, feature_matching, judged_fake, judged_real
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.novel.data import ViewBatches, open_scenes
from viewsmith.novel.gqn.discriminator import Discriminator
from viewsmith.novel.gqn.network import GQN, GQNNetwork, GQNSettings
from viewsmith.progress import note
from viewsmith.scenes.rooms import RoomKind
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update


@settings
class Adversary:
    form: AdversarialForm | None = None
    """None trains a plain GQN."""
    weight: NonNegativeFloat = 1.0
    feature_matching: NonNegativeFloat = 0.0
    sees: Literal["posterior", "prior"] = "posterior"
    width: PositiveInt = 32
    learning_rate: PositiveFloat = 4e-4


@settings
class GQNPreset(Preset):
    network: GQNNetwork = GQNNetwork()
    adversary: Adversary = Adversary()
    learning_rate: PositiveFloat = 5e-4
    final_rate: PositiveFloat = 5e-5
    rate_share: PositiveFloat = 0.8
    """The share of the run over which the rate falls."""
    sigma: PositiveFloat = 2.0
    final_sigma: PositiveFloat = 0.7
    sigma_share: PositiveFloat = 0.1
    most_sigma_steps: PositiveInt | None = None
    """Ends that fall sooner. A small decoder gives up its latents for good if sigma stays high for long."""
    short_run: bool = False
    """Muon with a warm-up for the encoder and decoder, in place of Adam."""
    fewest_views: PositiveInt = 1
    most_views: PositiveInt = 5
    queries: PositiveInt = 1
    """For each encoded scene."""
    sketch_weight: NonNegativeFloat = 1.0
    """On the squared error of the volume encoder's own picture, which no posterior can help."""
    rooms: RoomKind = "ring"
    """The procedural world, where there is no data."""
    former = ("most_sigma_steps=null",)

    def sigma_at(self, progress: Progress) -> float:
        done = max(progress.fraction / self.sigma_share, progress.step / (self.most_sigma_steps or math.inf))
        return _annealed(self.sigma, self.final_sigma, done)

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        if self.fewest_views > self.most_views:
            raise InputError("fewest_views cannot exceed most_views")
        scenes = open_scenes(data or self.rooms, "train")
        network = self.network
        if network.encoder == "volume" and scenes.volume is None:
            note(f"The cameras and bounds of {scenes.world.name} are not known, so the encoder is a tower")
            network = replace(network, encoder="tower", encoder_width=2 * network.encoder_width)
        model = GQN(GQNSettings(network=network, world=scenes.world, volume=scenes.volume))
        return GQNRecipe(self, model), ViewBatches(scenes, seed, self.fewest_views, self.most_views, self.queries)


def negative_log_likelihood(squared_error: Tensor, sigma: float, values: int) -> Tensor:
    return squared_error / (2 * sigma**2) + values * math.log(sigma * math.sqrt(2 * math.pi))


def _annealed(start: float, end: float, done: float) -> float:
    return end + (start - end) * max(1 - done, 0)


class GQNRecipe(Recipe):
    model: GQN
    headline = "squared_error", "kl", "discriminator"

    def __init__(self, preset: GQNPreset, model: GQN) -> None:
        super().__init__()
        self.preset, self.model = preset, model
        self.discriminator = Discriminator(preset.adversary.width) if preset.adversary.form else None

    def optimisers(self) -> dict[str, Optimizer]:
        def learner(network: nn.Module) -> Optimizer:
            rate = self.preset.learning_rate
            return (
                Muon(network.parameters(), rate)
                if self.preset.short_run
                else Adam(network.parameters(), rate, fused=True)
            )

        if self.discriminator is None:
            return {"model": learner(self.model)}
        judge = Adam(self.discriminator.parameters(), self.preset.adversary.learning_rate, fused=True)
        return {
            "discriminator": judge,
            "encoder": learner(self.model.encoder),
            "decoder": learner(self.model.decoder),
        }

    def rate_factor(self, progress: Progress) -> float:
        preset = self.preset
        warmth = progress.warmth() if preset.short_run else 1
        return warmth * _annealed(1, preset.final_rate / preset.learning_rate, progress.fraction / preset.rate_share)

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        preset, model, targets = self.preset, self.model, batch["targets"].flatten(0, 1)
        sigma = preset.sigma_at(progress)
        digested = model.encoder.digest(model.represent(batch["pictures"], batch["poses"]))
        noise = torch.randn(model.decoder.noise_shape(len(targets)), device=targets.device)
        drawing, sketch = model.draw(digested, batch["queries"], noise, targets)

        squared_error = (drawing.pictures - targets).square().sum() / len(targets)
        elbo = {
            "nll": negative_log_likelihood(squared_error, sigma, targets[0].numel()),
            "kl": drawing.kl.mean(),
        }  # Eq. 3
        figures = {"squared_error": squared_error, "negative_elbo": elbo["nll"] + elbo["kl"]}
        sketching = {}
        if sketch is not None:
            sketching["sketch"] = (
                preset.sketch_weight * (sketch - targets).square().sum() / len(targets) / (2 * sigma**2)
            )
        if self.discriminator is None or (form := preset.adversary.form) is None:
            yield Update("model", elbo | sketching, figures)
            return

        fakes = drawing.pictures
        if preset.adversary.sees == "prior":
            fakes = model.draw(digested.detach(), batch["queries"], torch.randn_like(noise))[0].pictures
        true_scores, fake_scores = self.discriminator(torch.cat([targets, fakes.detach()])).chunk(2)
        yield Update(
            "discriminator",
            {"discriminator": judged_real(true_scores, form) + judged_fake(fake_scores, form)},
        )  # Eq. 5, 8

        features = self.discriminator.features(fakes)
        adversarial = {
            "adversarial": preset.adversary.weight * judged_real(self.discriminator.late(features), form)
        }  # Eq. 4
        if preset.adversary.feature_matching:  # Eq. 6
            with torch.no_grad():
                wanted = self.discriminator.features(targets)
            gap = feature_matching(features, wanted, self.mean_over_ranks)
            adversarial["feature_matching"] = preset.adversary.feature_matching * gap
        # The encoder goes first, as its gradient has to pass through the decoder before that changes.
        yield Update("encoder", elbo | sketching, figures, keep_graph=True)  # Eq. 9
        yield Update("decoder", elbo | adversarial)  # Eq. 7, 9

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        drawn = model(batch["pictures"], batch["poses"], batch["queries"][:, :1])
        return [*batch["pictures"].unbind(1), batch["targets"][:, 0], drawn[:, 0]]
