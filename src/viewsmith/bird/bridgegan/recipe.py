"""BridgeGAN's losses and alternating updates. Equation numbers are the paper's."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from viewsmith.bird.bridgegan.networks import BridgeGAN, BridgeSettings, Code, Domain, Generators
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import StreetTriples, TripleBatches, Triples
from viewsmith.bird.pairs import PairTriples
from viewsmith.errors import InputError
from viewsmith.geometry import GroundGrid
from viewsmith.nn.adversarial import AdversarialForm, judged_fake, judged_real, patch_discriminator
from viewsmith.nn.metrics import ssim
from viewsmith.nn.pretrained import RESNET, hub_file, resnet_features
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.scenes.seeds import Split
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update

Mapping = tuple[Domain, Domain]
WRONG_BY = 0.12


@settings
class BridgeWeights:
    """A term of weight zero is not computed."""

    adversarial: NonNegativeFloat = 1.0
    pixel: NonNegativeFloat = 10.0
    identity: NonNegativeFloat = 10.0
    cycle: NonNegativeFloat = 10.0
    feature: NonNegativeFloat = 1.0
    structure: NonNegativeFloat = 0.0
    """Not in the paper: 1 − SSIM of the bird view that inference gives."""
    layers: NonNegativeFloat = 0.0
    """Not in the paper: see `layer_loss`."""


@settings
class BridgePreset(Preset):
    network: BridgeSettings = BridgeSettings()
    weights: BridgeWeights = BridgeWeights()
    feature_target: Literal["frontal", "bird"] = "frontal"
    """Eq. 8 compares with the frontal view; the authors' code, with the true bird view."""
    discriminator_width: PositiveInt = 64
    discriminator_halvings: PositiveInt = 6
    learning_rate: PositiveFloat = 1e-4
    discriminator_rate: PositiveFloat = 1e-4
    short_run: bool = False
    """Muon with a warm-up and linear decay for the generators, in place of Adam at a constant rate."""
    side_every: PositiveInt | None = None
    """If set, all but the mapping that inference uses see one sample every so many steps."""
    pair_camera: CameraHints | None = None
    """For a folder of pairs with no camera file."""
    streets: PositiveInt = 40_000
    augment: bool = False

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        network, grid = self.network, self.network.grid
        if grid.rows % network.stride or grid.columns % network.stride:
            raise InputError(f"the grid's {grid.columns}×{grid.rows} pixels must be multiples of {network.stride}")
        if not network.sources:
            raise InputError("network.sources needs homography, frontal or both")
        batches = TripleBatches(self.triples(data), seed, self.augment)
        return self.recipe(), batches

    def triples(self, data: Path | None) -> Triples:
        return open_triples(data, "train", self.network.grid, self.pair_camera, self.streets)

    def recipe(self) -> Recipe:
        return BridgeRecipe(self)


def open_triples(data: Path | None, split: Split, grid: GroundGrid, hints: CameraHints | None, streets: int) -> Triples:
    return PairTriples(data, split, grid, hints) if data else StreetTriples(split, grid, streets)


class TranslationRecipe(Recipe):
    """BridgeGAN's terms, on whichever mappings the model has. Its baselines take theirs from among them."""

    model: Generators
    headline = "pixel", "adversarial", "discriminator"
    form: ClassVar[AdversarialForm] = "logistic"
    weight_decay: ClassVar[float] = 0.0

    def __init__(self, preset: BridgePreset, model: Generators, discriminators: dict[str, nn.Module]) -> None:
        super().__init__()
        self.preset, self.model, self.discriminators = preset, model, nn.ModuleDict(discriminators)
        if preset.weights.feature:
            hub_file(RESNET)  # a failed download should come before the run begins

    def optimisers(self) -> dict[str, Optimizer]:
        def adam(network: nn.Module, rate: float) -> Optimizer:
            return Adam(network.parameters(), rate, betas=(0.5, 0.999), weight_decay=self.weight_decay, fused=True)

        rate = self.preset.learning_rate
        return {
            "discriminators": adam(self.discriminators, self.preset.discriminator_rate),
            "generators": Muon(self.model.parameters(), rate) if self.preset.short_run else adam(self.model, rate),
        }

    def rate_factor(self, progress: Progress) -> float:
        return progress.warm_decay() if self.preset.short_run else 1.0

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        """§3.3: the discriminators learn first, then the generators, from one pass of the generators."""
        sources, every = self.model.settings.sources, self.preset.side_every
        real: dict[str, Tensor] = {domain: batch[domain] * 2 - 1 for domain in self.model.settings.domains}
        side = len(real["bird"]) if every is None else int(progress.step % every == 0)
        main: Mapping = sources[0], "bird"

        codes: dict[Domain, Code] = {main[0]: self.model.encode(real[main[0]], main[0])}
        bird, layers = self.model.decode(codes[main[0]], "bird")
        fakes = {main: bird}
        if side and "bird" in self.model.encoders:
            codes[main[0]] = _first(codes[main[0]], side)
            others: list[Domain] = ["bird", *sources[1:]]
            codes |= {domain: self.model.encode(real[domain][:side], domain) for domain in others}
            mappings: list[Mapping] = [
                *(("bird", source) for source in sources),
                *((source, "bird") for source in sources[1:]),
            ]
            fakes |= {(start, end): self.model.decode(codes[start], end).picture for start, end in mappings}

        if self.preset.weights.adversarial:
            yield Update("discriminators", {"discriminator": self._discriminator_loss(real, fakes)})

        weights, losses = self.preset.weights, defaultdict[str, Tensor](lambda: real["bird"].new_zeros(()))

        def add(name: str, value: Tensor, mapping: Mapping | None = None) -> None:
            losses[name] = losses[name] + getattr(weights, name) * self._share(mapping) * value

        if weights.adversarial:  # Eq. 3, in the non-saturating form
            for end, made in _by_end(fakes).items():
                for mapping, scores in zip(made, self.judge(list(made.values()), end, real), strict=True):
                    add("adversarial", judged_real(scores, self.form), mapping)
        for (start, end), fake in fakes.items():
            add("pixel", F.l1_loss(fake, real[end][: len(fake)]), (start, end))
            if side and weights.cycle:  # Eq. 4-6
                back = self.model.decode(self.model.encode(fake[:side], end), start).picture
                add("cycle", self.cycle_distance(back, real[start][:side]))
        if side and weights.identity:
            for domain, code in codes.items():
                add("identity", F.l1_loss(self.model.decode(code, domain).picture, real[domain][:side]))
        if side and weights.feature:  # Eq. 7-8
            birds = [fakes[source, "bird"][:side] / 2 + 0.5 for source in sources]
            add("feature", feature_loss(birds, batch[self.preset.feature_target][:side]))
        if weights.structure:
            grey = [views.mean(dim=1, keepdim=True) for views in (fakes[main] / 2 + 0.5, batch["bird"])]
            add("structure", 1 - ssim(grey[0], grey[1]).mean(), main)
        if weights.layers and layers is not None:
            add("layers", layer_loss(layers, real[main[0]], real["bird"], batch["vehicles"] * batch["in_view"]), main)
        if side:
            losses.update({name: self._share(None) * value for name, value in self.code_losses(codes).items()})
        yield Update("generators", dict(losses))

    def judge(self, groups: list[Tensor], domain: Domain, real: dict[str, Tensor]) -> list[Tensor]:
        """Score groups of a domain's pictures, in one pass. `real` is the batch that they were made from."""
        return list(self.discriminators[domain](torch.cat(groups)).split([len(group) for group in groups]))

    def shown_fakes(self, fakes: Tensor, domain: Domain) -> Tensor:
        """Return the fakes that a discriminator learns from."""
        return fakes

    def cycle_distance(self, back: Tensor, start: Tensor) -> Tensor:
        return F.l1_loss(back, start)

    def code_losses(self, codes: dict[Domain, Code]) -> dict[str, Tensor]:
        """Return weighted terms on the shared representation."""
        return {}

    def _share(self, mapping: Mapping | None) -> float:
        """A term taken on one sample counts as one sample of the whole batch."""
        on_all = self.preset.side_every is None or mapping == (self.model.settings.sources[0], "bird")
        return 1 if on_all else 1 / self.preset.batch_size

    def _discriminator_loss(self, real: dict[str, Tensor], fakes: dict[Mapping, Tensor]) -> Tensor:
        """Eq. 2-3. Two mappings end in the bird view, so its true pictures count twice but are judged once."""
        terms = []
        for end, made in _by_end(fakes).items():
            shown = [self.shown_fakes(fake.detach(), end) for fake in made.values()]
            true_scores, *fake_scores = self.judge([real[end][: len(shown[0])], *shown], end, real)
            for mapping, scores in zip(made, fake_scores, strict=True):
                term = judged_real(true_scores[: len(scores)], self.form) + judged_fake(scores, self.form)
                terms.append(term * self._share(mapping))
        return torch.stack(terms).sum()

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        return [
            batch["frontal"],
            batch["homography"],
            batch["bird"],
            model(batch[self.model.settings.sources[0]]),
        ]


class BridgeRecipe(TranslationRecipe):
    def __init__(self, preset: BridgePreset) -> None:
        model, size = BridgeGAN(preset.network), (preset.discriminator_width, preset.discriminator_halvings)
        super().__init__(preset, model, {domain: patch_discriminator(*size) for domain in model.encoders})


def layer_loss(layers: tuple[Tensor, Tensor, Tensor], source: Tensor, truth: Tensor, vehicles: Tensor) -> Tensor:
    """Teach the shortcuts' gate where the source is wrong and, if the data marks vehicles, their layer."""
    gate, outline, colour = layers
    error = F.avg_pool2d((source - truth).abs(), 4).mean(dim=1, keepdim=True)
    loss = F.binary_cross_entropy_with_logits(F.avg_pool2d(gate, 4), (error / WRONG_BY).clamp(max=1)) / 4
    if vehicles.any():
        loss = loss + F.binary_cross_entropy_with_logits(outline, vehicles, weight=1 + vehicles / 2)
        loss = loss + 3 * ((colour - truth).abs() * vehicles).mean()
    return loss


def feature_loss(birds: list[Tensor], target: Tensor) -> Tensor:
    network = resnet_features(target.device)
    with torch.no_grad():
        wanted = network(target)
    terms = [
        F.mse_loss(got, want.float())
        for maps, want in zip(network(torch.cat(birds)), wanted, strict=True)
        for got in maps.float().chunk(len(birds))
    ]
    return torch.stack(terms).sum()


def _by_end(fakes: dict[Mapping, Tensor]) -> dict[Domain, dict[Mapping, Tensor]]:
    return {end: {mapping: fake for mapping, fake in fakes.items() if mapping[1] == end} for _, end in fakes}


def _first(code: Code, count: int) -> Code:
    return Code(code.shared[:count], [skip[:count] for skip in code.skips], code.picture[:count])
