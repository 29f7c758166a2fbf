"""The network of `lift`: frozen ImageNet features beside a small U-Net, with attention at its bottom."""

from dataclasses import replace
from typing import NamedTuple

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.bird.lift.feet import CLUES, foot_clues
from viewsmith.bird.lift.frames import CELL, Surface
from viewsmith.bird.lift.retoucher import Retoucher
from viewsmith.files.models import ModelFile
from viewsmith.nn.blocks import Block, doubled
from viewsmith.nn.mobilenet import CHANNELS, MobileNet
from viewsmith.nn.stored import StoredModel, settings

STRIDE = 16
"""A frame's sides are multiples of this."""
PLACE, VOTES = 5, 9
CAMERA_UNITS = 2.0, 2.0, 4.0, 0.25, 0.2
"""Usual sizes of the camera's errors: pitch, roll and yaw in degrees, log height, log focal length."""
FEATURE_SCALES = 0.7, 0.7, 0.06, 0.06
FEET_GAIN = 2.0
SPRITE_KINDS, SPRITE_SIZE = ("hatchback", "saloon", "suv", "van", "lorry", "bus"), (96, 48)


@settings
class LiftSettings:
    width: PositiveInt = 24
    """At a quarter of the frame's size; it doubles twice."""
    attention_layers: NonNegativeInt = 2
    reads_feet: bool = False
    """Whether a vehicle's votes are told where it meets the road."""
    paints_vehicles: bool = False
    """Whether the generator was trained to touch up vehicles, as well as hidden ground."""


class Reading(NamedTuple):
    """Each `doubt` is the logarithm of the expected error."""

    surfaces: Tensor
    """Logits of each Surface, at half the frame's size."""
    log_range: Tensor
    range_doubt: Tensor
    votes: Tensor
    """Of a cell's vehicle: log distance, metres to its centre across the view, cosine and sine of twice its
    heading from that view, of the heading itself, and log length, width and height over the usual ones."""
    vote_doubt: Tensor
    camera: Tensor
    """Each coarse cell's opinion of the camera's errors, in CAMERA_UNITS."""
    camera_doubt: Tensor

    def camera_errors(self) -> Tensor:
        weights = (-2 * self.camera_doubt).flatten(2).softmax(dim=2)
        return (weights * self.camera.flatten(2)).sum(dim=2) * self.camera.new_tensor(CAMERA_UNITS)


class Lift(StoredModel):
    kind = "lift"
    settings_type = LiftSettings
    settings: LiftSettings
    sprites: Tensor
    """Each kind of vehicle from above: RGB if painted black, what white paint adds, and opacity."""

    def __init__(self, s: LiftSettings) -> None:
        super().__init__()
        self.settings, fine, middle, coarse = s, s.width + 8, 2 * s.width, 4 * s.width
        self.register_buffer("sprites", torch.zeros(len(SPRITE_KINDS), *SPRITE_SIZE, 7))
        self.backbone = MobileNet().requires_grad_(False)
        widths = fine, middle, coarse, coarse
        self.borrow = nn.ModuleList(
            nn.Conv2d(a + PLACE * (a < CHANNELS[-1]), b, 1) for a, b in zip(CHANNELS, widths, strict=True)
        )
        self.stem = nn.Conv2d(3, fine, CELL, CELL)
        self.downs = nn.ModuleList([nn.Conv2d(fine, middle, 3, 2, 1), nn.Conv2d(middle, coarse, 3, 2, 1)])
        self.encode = nn.ModuleList([Block(fine), Block(middle), nn.Sequential(Block(coarse), Block(coarse))])
        self.attend = nn.ModuleList(
            nn.TransformerEncoderLayer(coarse, 2, 2 * coarse, 0.0, batch_first=True, norm_first=True)
            for _ in range(s.attention_layers)
        )
        self.ups = nn.ModuleList([nn.Conv2d(coarse, middle, 1), nn.Conv2d(middle, fine, 1)])
        self.decode = nn.ModuleList([Block(coarse), nn.Sequential(Block(middle), Block(middle)), Block(fine)])

        def head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(inputs, hidden, 1), nn.ReLU(inplace=True), nn.Conv2d(hidden, outputs, 1))

        self.surfaces = head(fine, 32, 4 * len(Surface))
        self.ranges = head(fine + 1, 32, 3)
        self.votes = head(middle + 1, 96, VOTES + 2)
        self.camera = head(coarse, coarse, 2 * len(CAMERA_UNITS))
        self.retoucher = Retoucher(s.paints_vehicles)

    def load_frozen(self, file: ModelFile, habit: str) -> None:
        """Load weights for a run that will not train the part with this setting, so it keeps to what it learned."""
        self.load_weights(file)
        if not file.settings.get(habit):
            self.settings = replace(self.settings, **{habit: False})
            self.retoucher.paints_vehicles = self.settings.paints_vehicles

    def forward(self, pictures: Tensor, in_frame: Tensor, angles: Tensor, hints: Tensor) -> Reading:
        """Read panoramas in [0, 1], given their masks and each cell's bearing and drop.

        `hints` says whether the camera is calibrated, and has the log of its height over the usual one. The
        height comes in only at the last layers, so that the rest can be asked to estimate it.
        """
        mask = in_frame[:, None].float()
        pictures = ((pictures - 0.45) * mask).contiguous(memory_format=torch.channels_last)
        with torch.no_grad():
            features = [
                scale * maps for scale, maps in zip(FEATURE_SCALES, self.backbone(pictures + 0.45), strict=True)
            ]
        bearing, drop = angles.movedim(-1, 1).split(1, dim=1)
        calibrated, log_height = hints[..., None, None].split(1, dim=1)
        log_drop = (drop.clamp(min=0.01) * 10).log()
        place = torch.cat(
            [2 * bearing, 8 * drop, log_drop, F.avg_pool2d(mask, CELL), calibrated.expand_as(drop)], dim=1
        )

        levels: list[Tensor] = []
        for level, encode in enumerate(self.encode):
            own = self.downs[level - 1](levels[-1]) if level else self.stem(4 * pictures)
            joined = torch.cat(
                [
                    features[level],
                    F.avg_pool2d(place, 1 << level).contiguous(memory_format=torch.channels_last),
                ],
                dim=1,
            )
            own = own + self.borrow[level](joined)
            levels.append(encode(own + doubled(self.borrow[3](features[3]), own) if level == 2 else own))
        tokens = levels[2].flatten(2).mT
        for layer in self.attend:
            tokens = layer(tokens)
        coarse = self.decode[0](tokens.mT.unflatten(2, levels[2].shape[2:]))
        middle = self.decode[1](levels[1] + doubled(self.ups[0](coarse), levels[1]))
        fine = self.decode[2](levels[0] + doubled(self.ups[1](middle), levels[0]))

        def with_height(maps: Tensor) -> Tensor:
            return torch.cat(
                [
                    maps,
                    2
                    * log_height.to(maps.dtype)
                    .expand(-1, -1, *maps.shape[2:])
                    .contiguous(memory_format=torch.channels_last),
                ],
                dim=1,
            )

        def log_metres(value: Tensor, reliance: Tensor) -> Tensor:
            # From where a thing meets the ground, distance grows with the camera's height; from its size, not.
            return 2.8 + value / 2 + (0.6 + reliance / 4) * log_height

        surfaces, ranges = F.pixel_shuffle(self.surfaces(fine).float(), 2), self.ranges(with_height(fine)).float()
        log_range = log_metres(ranges[:, :1], ranges[:, 1:2])
        if self.settings.reads_feet:
            # Added to channels that are there anyway, so that weights with and without it have one shape.
            clues = foot_clues(surfaces, log_range, drop, log_height).to(middle.dtype)
            middle = middle + F.pad(FEET_GAIN * clues, (0, 0, 0, 0, 0, middle.shape[1] - CLUES))
        votes = doubled(self.votes(with_height(middle)).float(), fine)
        camera, camera_doubt = self.camera(coarse).float().chunk(2, dim=1)
        outside = F.avg_pool2d(mask, STRIDE) < 0.5
        return Reading(
            surfaces,
            log_range[:, 0],
            ranges[:, 2] - 2,
            torch.cat([log_metres(votes[:, :1], votes[:, -2:-1]), votes[:, 1:6], votes[:, 6:VOTES] / 4], dim=1),
            votes[:, -1] - 2,
            camera,
            camera_doubt + 10 * outside,
        )
