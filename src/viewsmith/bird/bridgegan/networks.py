"""BridgeGAN's encoders, shared layers, decoders and discriminators. Pictures lie in [-1, 1] here."""

from typing import Literal, NamedTuple

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.errors import InputError
from viewsmith.geometry import GroundGrid
from viewsmith.nn.fast import InstanceNorm, Upward, tanh
from viewsmith.nn.stored import StoredModel, settings

Domain = Literal["homography", "bird", "frontal"]
"""The paper's X, Y and Z."""
LEAK = 0.01
STRETCHES = 1.2, 1.5, 2.0
OUTLINE_SHARPNESS = 2.5


@settings
class BridgeSettings:
    """The defaults are the paper's."""

    grid: GroundGrid = GroundGrid()
    sources: tuple[Literal["homography", "frontal"], ...] = ("homography", "frontal")
    """The domains besides the bird view. The first is the one used at inference."""
    width: PositiveInt = 64
    halvings: PositiveInt = 2
    own_blocks: NonNegativeInt = 3
    shared_blocks: NonNegativeInt = 3
    shared_noise: NonNegativeFloat = 1.0
    decoder_noise: NonNegativeFloat = 1.0
    shortcuts: bool = False
    """Departures that let a small network learn in minutes: 2×2 patches, skip connections, no instance norm,
    a gate that keeps the source's own pixels, and a separate layer for vehicles."""

    def __post_init__(self) -> None:
        if self.shortcuts and self.halvings < 2:
            raise InputError("the shortcuts need at least two halvings")

    @property
    def domains(self) -> tuple[Domain, ...]:
        return "bird", *self.sources

    @property
    def stride(self) -> int:
        """What the grid's rows and columns must be multiples of."""
        return 2 ** (self.halvings + self.shortcuts)


class Code(NamedTuple):
    """A picture in the shared representation, with what the shortcuts carry past it."""

    shared: Tensor
    skips: list[Tensor]
    picture: Tensor


class Decoded(NamedTuple):
    picture: Tensor
    layers: tuple[Tensor, Tensor, Tensor] | None = None
    """With the shortcuts: the logits of repainting the ground and of a vehicle, and the vehicle's RGB."""


def _norm(channels: int, s: BridgeSettings) -> nn.Module:
    return nn.Identity() if s.shortcuts else InstanceNorm(channels, affine=False)


def _leak() -> nn.Module:
    return nn.LeakyReLU(LEAK, inplace=True)


class Residual(nn.Module):
    def __init__(self, channels: int, s: BridgeSettings) -> None:
        super().__init__()
        first, second = (nn.Conv2d(channels, channels, 3, padding=1, bias=s.shortcuts) for _ in range(2))
        self.layers = nn.Sequential(first, _norm(channels, s), nn.ReLU(inplace=True), second, _norm(channels, s))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def residual_blocks(count: int, s: BridgeSettings) -> nn.Sequential:
    return nn.Sequential(*(Residual(s.width << s.halvings, s) for _ in range(count)))


class Surroundings(nn.Module):
    """Tells each place where it lies, and what lies at several times its distance.

    The homography throws whatever stands above a place to there, so that is where a vehicle's colour is.
    """

    def __init__(self, channels: int, grid: GroundGrid) -> None:
        super().__init__()
        self.camera_row = (grid.far_m + grid.near_m) / (grid.far_m - grid.near_m)
        self.layers = nn.Sequential(nn.Conv2d(2 + 3 * len(STRETCHES), 32, 1), _leak(), nn.Conv2d(32, channels, 1))

    def forward(self, picture: Tensor) -> Tensor:
        small = F.avg_pool2d(picture, 4)
        place = F.affine_grid(torch.eye(2, 3, device=small.device)[None], [1, *small.shape[1:]], False).float()
        place, camera = place.expand(len(small), -1, -1, -1), place.new_tensor([0, self.camera_row])
        beyond = [
            F.grid_sample(small, camera + (place - camera) * stretch, padding_mode="border", align_corners=False)
            for stretch in STRETCHES
        ]
        return self.layers(
            2 * torch.cat([place.movedim(-1, 1), *beyond], dim=1).contiguous(memory_format=torch.channels_last)
        )


class Encoder(nn.Module):
    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.shortcuts = s.shortcuts
        self.stem = nn.Conv2d(3, s.width, 4, 2, 1) if s.shortcuts else nn.Conv2d(3, s.width, 7, padding=3)
        self.downs = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, 2 * width, 3, 2, 1), _norm(2 * width, s), _leak())
            for width in (s.width << level for level in range(s.halvings))
        )
        self.blocks = residual_blocks(s.own_blocks, s)
        if s.shortcuts:
            self.surroundings = Surroundings(2 * s.width, s.grid)
            self.refine = nn.ModuleList(Residual(s.width << level, s) for level in range(2, s.halvings))

    def forward(self, picture: Tensor) -> tuple[Tensor, list[Tensor]]:
        features, skips = F.leaky_relu_(self.stem(picture), LEAK), []
        for level, down in enumerate(self.downs):
            if self.shortcuts:
                if level == 1:
                    features = features + self.surroundings(picture)
                features = self.refine[level - 2](features) if level > 1 else features
                skips.append(features)
            features = down(features)
        return self.blocks(features), skips


class Decoder(nn.Module):
    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.blocks = residual_blocks(s.own_blocks, s)
        widths = [s.width << level for level in reversed(range(s.halvings))]
        self.ups = nn.ModuleList(
            nn.Sequential(Upward(2 * width, width, *((2, 2) if s.shortcuts else (3, 2, 1, 1))), _leak())
            for width in widths
        )
        self.head = nn.Conv2d(s.width, 4, 3, padding=1) if s.shortcuts else nn.Conv2d(s.width, 3, 1)
        if s.shortcuts:
            self.refine = nn.ModuleList([*(Residual(width, s) for width in widths[:-1]), nn.Identity()])
            self.vehicles = nn.Sequential(
                nn.Conv2d(2 * s.width, 64, 1), _leak(), nn.Conv2d(64, 64, 1), nn.PixelShuffle(4)
            )

    def forward(self, code: Code) -> Decoded:
        features = self.blocks(code.shared)
        if not code.skips:
            return Decoded(tanh(self.head(nn.Sequential(*self.ups)(features)).float()))
        for up, refine, skip in zip(self.ups, self.refine, reversed(code.skips), strict=True):
            coarse, features = features, refine(up(features) + skip)
        paint, gate = F.interpolate(self.head(features).float(), scale_factor=2, mode="bilinear").split(3, dim=1)
        ground, vehicles = (
            torch.lerp(code.picture, paint, (OUTLINE_SHARPNESS * gate).sigmoid()),
            self.vehicles(coarse).float(),
        )
        colour, outline = vehicles[:, :3], 4 * vehicles[:, 3:] - 3
        picture = torch.lerp(ground, colour, (OUTLINE_SHARPNESS * outline).sigmoid())
        return Decoded(picture, (gate, outline, colour))


class Generators(StoredModel):
    """Encoders and decoders by domain, around shared layers: the shape of BridgeGAN and of its baselines."""

    settings: BridgeSettings
    encoders: nn.ModuleDict
    shared: nn.Module
    decoders: nn.ModuleDict
    title: str

    def encode(self, picture: Tensor, domain: Domain) -> Code:
        features, skips = self.encoders[domain](picture)
        return Code(self.shared(self.noisy(features, self.settings.shared_noise)), skips, picture)

    def decode(self, code: Code, domain: Domain) -> Decoded:
        return self.decoders[domain](code._replace(shared=self.noisy(code.shared, self.settings.decoder_noise)))

    def forward(self, source: Tensor) -> Tensor:
        """Turn the first source domain's view into the bird view. Both are RGB in [0, 1]."""
        bird = self.decode(self.encode(source * 2 - 1, self.settings.sources[0]), "bird").picture
        return (bird / 2 + 0.5).clamp(0, 1)

    def noisy(self, features: Tensor, sigma: float) -> Tensor:
        if not (self.training and sigma):
            return features
        # Only plain fp32 tensors are filled with vector instructions.
        noise = torch.randn(features.movedim(1, -1).shape, device=features.device)
        return features.add(noise.movedim(-1, 1).to(features.dtype), alpha=sigma)


class BridgeGAN(Generators):
    kind, title = "bridgegan", "BridgeGAN"
    settings_type = BridgeSettings

    def __init__(self, s: BridgeSettings) -> None:
        super().__init__()
        self.settings = s
        self.encoders = nn.ModuleDict({domain: Encoder(s) for domain in s.domains})
        self.shared = residual_blocks(s.shared_blocks, s)
        self.decoders = nn.ModuleDict({domain: Decoder(s) for domain in s.domains})
