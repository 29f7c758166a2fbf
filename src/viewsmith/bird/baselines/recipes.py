"""Where each baseline's training departs from BridgeGAN's."""

from collections.abc import Callable

import torch
from pydantic import NonNegativeFloat, NonNegativeInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.bird.baselines.networks import Baseline, BaselineSettings, Method
from viewsmith.bird.bridgegan.networks import Code, Domain
from viewsmith.bird.bridgegan.recipe import BridgePreset, TranslationRecipe
from viewsmith.errors import InputError
from viewsmith.geometry import GroundGrid
from viewsmith.nn.adversarial import patch_discriminator, pix2pix_discriminator, whole_picture_discriminator
from viewsmith.nn.stored import settings
from viewsmith.training.recipe import Progress, Recipe


@settings
class BaselinePreset(BridgePreset):
    network: BaselineSettings
    history: NonNegativeInt = 0
    """How many earlier fakes CycleGAN keeps for each discriminator."""
    kl_weight: NonNegativeFloat = 0.0
    """How hard CoGAN's encoders are drawn to the generators' prior."""

    def recipe(self) -> Recipe:
        network, grid = self.network, self.network.grid
        if network.method == "pix2pix" and (self.weights.cycle or self.weights.identity):
            raise InputError("pix2pix maps one way, so it can have no cycle or identity loss")
        if network.strided and max(grid.rows, grid.columns) <= 2**network.halvings:
            raise InputError(f"the grid is too small for network.halvings={network.halvings}")
        # Their 4×4 discriminators normalise the last map, which needs a few pixels.
        fewest = 0 if network.shortcuts or network.method == "CoGAN" else 2 if network.method == "DiscoGAN" else 3
        if min(grid.rows, grid.columns) >> self.discriminator_halvings < fewest:
            raise InputError(f"the grid is too small for discriminator_halvings={self.discriminator_halvings}")
        return RECIPES[network.method](self)


def _patch_judge(preset: BaselinePreset, inputs: int = 3) -> nn.Module:
    build = patch_discriminator if preset.network.shortcuts else pix2pix_discriminator
    return build(preset.discriminator_width, preset.discriminator_halvings, inputs)


class Pix2pixRecipe(TranslationRecipe):
    """Its discriminator sees the source beside the picture."""

    def __init__(self, preset: BaselinePreset) -> None:
        super().__init__(preset, Baseline(preset.network), {"bird": _patch_judge(preset, inputs=6)})

    def judge(self, groups: list[Tensor], domain: Domain, real: dict[str, Tensor]) -> list[Tensor]:
        source = real[self.model.settings.sources[0]]
        return super().judge([torch.cat([source, group], dim=1) for group in groups], domain, real)


class History(nn.Module):
    """Earlier fakes, in buffers so that a checkpoint holds them."""

    kept: Tensor
    count: Tensor

    def __init__(self, size: int, grid: GroundGrid) -> None:
        super().__init__()
        self.register_buffer("kept", torch.zeros(size, 3, grid.rows, grid.columns, dtype=torch.float16))
        self.register_buffer("count", torch.tensor(0))

    def forward(self, fakes: Tensor) -> Tensor:
        """Once full, swap each fake for a kept one half of the time."""
        shown, size = fakes.clone(), len(self.kept)
        for number, fake in enumerate(fakes):
            if self.count < size:
                self.kept[int(self.count)] = fake
                self.count += 1
            elif size and (place := int(torch.randint(2 * size, ()))) < size:
                shown[number] = self.kept[place]
                self.kept[place] = fake
        return shown


class CycleGANRecipe(TranslationRecipe):
    form = "least-squares"

    def __init__(self, preset: BaselinePreset) -> None:
        domains = preset.network.domains
        super().__init__(preset, Baseline(preset.network), {domain: _patch_judge(preset) for domain in domains})
        self.histories = nn.ModuleDict({domain: History(preset.history, preset.network.grid) for domain in domains})

    def shown_fakes(self, fakes: Tensor, domain: Domain) -> Tensor:
        return self.histories[domain](fakes)

    def rate_factor(self, progress: Progress) -> float:
        return super().rate_factor(progress) if self.preset.short_run else min(1, 2 * (1 - progress.fraction))


class DiscoGANRecipe(TranslationRecipe):
    """Its discriminators give one score for a whole picture."""

    weight_decay = 1e-4

    def __init__(self, preset: BaselinePreset) -> None:
        network, size = preset.network, (preset.discriminator_width, preset.discriminator_halvings)

        def judge() -> nn.Module:
            if network.shortcuts:
                return nn.Sequential(patch_discriminator(*size), nn.AdaptiveAvgPool2d(1))
            return whole_picture_discriminator(*size, network.grid.rows, network.grid.columns)

        super().__init__(preset, Baseline(network), {domain: judge() for domain in network.domains})

    def judge(self, groups: list[Tensor], domain: Domain, real: dict[str, Tensor]) -> list[Tensor]:
        # True and made pictures must not share the statistics of a batch norm.
        return [self.discriminators[domain](group) for group in groups]

    def cycle_distance(self, back: Tensor, start: Tensor) -> Tensor:
        return F.mse_loss(back, start)


class CoGANRecipe(TranslationRecipe):
    """Its discriminators share all but their first layer. Its encoders learn as a VAE's, by `identity` and `kl`."""

    def __init__(self, preset: BaselinePreset) -> None:
        model, size = Baseline(preset.network), (preset.discriminator_width, preset.discriminator_halvings)
        tied = patch_discriminator(*size)[1:]
        super().__init__(
            preset,
            model,
            {domain: nn.Sequential(patch_discriminator(size[0], 1)[0], tied) for domain in model.encoders},
        )
        self.kl_weight = preset.kl_weight

    def code_losses(self, codes: dict[Domain, Code]) -> dict[str, Tensor]:
        # With a fixed variance, all that is left of the KL divergence from N(0, I) is the mean's square.
        squares = [code.shared.float().square().mean() for code in codes.values()]
        return {"kl": self.kl_weight * torch.stack(squares).sum()}


RECIPES: dict[Method, Callable[[BaselinePreset], Recipe]] = {
    "pix2pix": Pix2pixRecipe,
    "CycleGAN": CycleGANRecipe,
    "DiscoGAN": DiscoGANRecipe,
    "CoGAN": CoGANRecipe,
}
