"""BridgeGAN's encoders, shared layers, decoders and discriminators. Pictures lie in [-1, 1] here."""

from itertools import pairwise
from typing import Literal, NamedTuple

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.geometry import GroundGrid
from viewsmith.nn.fast import tanh
from viewsmith.nn.stored import StoredModel, settings

Domain = Literal["homography", "bird", "frontal"]
"""The paper's X, Y and Z."""
LEAK = 0.01


@settings
class BridgeSettings:
    """The defaults are the paper's."""

    grid: GroundGrid = GroundGrid()  # noqa: RUF009 (frozen)
    sources: tuple[Literal["homography", "frontal"], ...] = ("homography", "frontal")
    """The domains besides the bird view. The first is the one used at inference."""
    width: PositiveInt = 64
    halvings: PositiveInt = 2
    own_blocks: NonNegativeInt = 3
    shared_blocks: NonNegativeInt = 3
    shared_noise: NonNegativeFloat = 1.0
    decoder_noise: NonNegativeFloat = 1.0
    shortcuts: bool = False
    """Work on 2×2 patches with coordinates, skip connections and no instance norm, and keep the source's
    own pixels wherever a learned gate says so."""


class Code(NamedTuple):
    """A picture in the shared representation, with what the shortcuts carry past it."""

    shared: Tensor
    skips: list[Tensor]
    picture: Tensor


def _norm(channels: int, s: BridgeSettings) -> nn.Module:
    # Instance norm as one group a channel, which unlike InstanceNorm2d keeps memory channels last.
    return nn.Identity() if s.shortcuts else nn.GroupNorm(channels, channels, affine=False)


def _leak() -> nn.Module:
    return nn.LeakyReLU(LEAK, inplace=True)


class Residual(nn.Module):
    def __init__(self, channels: int, s: BridgeSettings) -> None:
        super().__init__()
        first, second = (nn.Conv2d(channels, channels, 3, padding=1, bias=s.shortcuts) for _ in range(2))
        self.layers = nn.Sequential(
            first, _norm(channels, s), nn.ReLU(inplace=True), second, _norm(channels, s)
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def _blocks(count: int, s: BridgeSettings) -> nn.Sequential:
    return nn.Sequential(*(Residual(s.width << s.halvings, s) for _ in range(count)))


class Encoder(nn.Module):
    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.shortcuts = s.shortcuts
        self.stem = nn.Conv2d(3, s.width, 4, 2, 1) if s.shortcuts else nn.Conv2d(3, s.width, 7, padding=3)
        self.downs = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, 2 * width, 3, 2, 1), _norm(2 * width, s), _leak())
            for width in (s.width << level for level in range(s.halvings))
        )
        self.blocks = _blocks(s.own_blocks, s)
        if s.shortcuts:
            # Things smear away from the camera, so what a shape means depends on where it lies.
            self.place = nn.Sequential(nn.Conv2d(2, 32, 1), _leak(), nn.Conv2d(32, 2 * s.width, 1))
            self.refine = nn.ModuleList(Residual(s.width << level, s) for level in range(2, s.halvings))

    def forward(self, picture: Tensor) -> tuple[Tensor, list[Tensor]]:
        features, skips = F.leaky_relu_(self.stem(picture), LEAK), []
        for level, down in enumerate(self.downs):
            if self.shortcuts:
                if level == 1:
                    axes = [torch.linspace(-2, 2, size, device=picture.device) for size in features.shape[2:]]
                    features = features + self.place(torch.stack(torch.meshgrid(axes, indexing="ij"))[None])
                features = self.refine[level - 2](features) if level > 1 else features
                skips.append(features)
            features = down(features)
        return self.blocks(features), skips


class Decoder(nn.Module):
    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.blocks = _blocks(s.own_blocks, s)
        widths = [s.width << level for level in reversed(range(s.halvings))]
        self.ups = nn.ModuleList(
            nn.Sequential(
                nn.ConvTranspose2d(2 * width, width, *((2, 2) if s.shortcuts else (3, 2, 1, 1))), _leak()
            )
            for width in widths
        )
        self.head = nn.Conv2d(s.width, 16, 3, padding=1) if s.shortcuts else nn.Conv2d(s.width, 3, 1)
        if s.shortcuts:
            self.refine = nn.ModuleList([*(Residual(width, s) for width in widths[:-1]), nn.Identity()])

    def forward(self, code: Code) -> Tensor:
        features = self.blocks(code.shared)
        for level, up in enumerate(self.ups):
            features = (
                self.refine[level](up(features) + code.skips[-1 - level]) if code.skips else up(features)
            )
        if not code.skips:
            return tanh(self.head(features).float())
        paint, gate = F.pixel_shuffle(self.head(features), 2).float().split(3, dim=1)
        return torch.lerp(code.picture, tanh(paint), gate.sigmoid())


class BridgeGAN(StoredModel):
    kind = "bridgegan"
    settings_type = BridgeSettings
    settings: BridgeSettings

    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.settings = s
        self.encoders = nn.ModuleDict({domain: Encoder(s) for domain in ("bird", *s.sources)})
        self.shared = _blocks(s.shared_blocks, s)
        self.decoders = nn.ModuleDict({domain: Decoder(s) for domain in ("bird", *s.sources)})

    def encode(self, picture: Tensor, domain: Domain) -> Code:
        features, skips = self.encoders[domain](picture)
        return Code(self.shared(self._noisy(features, self.settings.shared_noise)), skips, picture)

    def decode(self, code: Code, domain: Domain) -> Tensor:
        return self.decoders[domain](
            code._replace(shared=self._noisy(code.shared, self.settings.decoder_noise))
        )

    def forward(self, source: Tensor) -> Tensor:
        """Turn the first source domain's view into the bird view. Both are RGB in [0, 1]."""
        return self.decode(self.encode(source * 2 - 1, self.settings.sources[0]), "bird") / 2 + 0.5

    def _noisy(self, features: Tensor, sigma: float) -> Tensor:
        return features + sigma * torch.randn_like(features) if self.training and sigma else features


def patch_discriminator(width: int, halvings: int) -> nn.Sequential:
    widths = [3, *(width << level for level in range(halvings))]
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Conv2d(a, b, 3, 2, 1), _leak())]
    return nn.Sequential(*layers, nn.Conv2d(widths[-1], 1, 1))
