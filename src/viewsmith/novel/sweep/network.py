"""The network of `sweep`: a sweep at a quarter of the size, two rounds that sharpen its depth, and a blend."""

from typing import NamedTuple

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.blocks import Block, doubled
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.novel.sweep.blending import Blender, Finisher
from viewsmith.novel.sweep.describer import Describer, Gatherer
from viewsmith.novel.sweep.matching import EVIDENCE, encode, evidence, halved
from viewsmith.novel.sweep.rig import Rig
from viewsmith.novel.sweep.volume import VolumeNet

STRIDE = 4
"""A target's sides are multiples of this."""
GUESSES, PLACE = 5, 4
STEPS = 0.6, 0.25
"""Between the guesses of each round, in planes."""
CACHED_SAMPLES = 400_000
"""Evidence is gathered for about this many samples at a time, which stay in a CPU's cache."""


@settings
class SweepSettings:
    width: PositiveInt = 16


class Views(NamedTuple):
    """Context pictures as the network reads them, at their full size, a half and a quarter."""

    full: Tensor
    half: Tensor
    described: Tensor


class Estimate(NamedTuple):
    level: Tensor
    colour: Tensor
    """The mean over the depths that were tried, by their probability."""
    features: Tensor


class Drawing(NamedTuple):
    pictures: Tensor
    seen: Tensor
    """From 0 to 1: how far a pixel is some view's own."""
    weights: Tensor
    """How much of each view's warped picture is in `pictures`."""
    generated: Tensor
    """What is in `pictures` besides."""
    plane_logits: Tensor
    estimates: list[Estimate]
    """From coarse to fine."""


def _parts(levels: Tensor, samples_each: float) -> tuple[Tensor, ...]:
    # An exported graph would repeat all its nodes for each part, and a GPU is held up by the number of calls.
    if torch.compiler.is_exporting() or levels.is_cuda:
        return (levels,)
    return levels.split(max(int(CACHED_SAMPLES / samples_each), 1), dim=1)


def _gathered(rig: Rig, views: Tensor, rays: Tensor, levels: Tensor, middle: Tensor, *, pooled: bool) -> Tensor:
    closeness = rig.closeness(rig.angles(rays, rig.inverse_depth(middle)))
    parts = [evidence(rig, views, rays, some, closeness, pooled=pooled) for some in _parts(levels, closeness.numel())]
    return torch.cat(parts, dim=1)


def _expected_colour(chances: Tensor, found: Tensor) -> Tensor:
    return ((chances[..., None] * found[..., :3]).sum(dim=1).permute(0, 3, 1, 2) + 1.5) / 3


def _consensus(pictures: Tensor, presence: Tensor) -> Tensor:
    """A mean over views that discounts whichever stands out at a pixel."""
    weights = presence = presence[..., None, None, None]
    for _ in range(2):
        mean = (pictures * weights).sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True)
        weights = presence / ((pictures - mean).square().sum(dim=2, keepdim=True) + 0.003)
    return (pictures * weights).sum(dim=1) / weights.sum(dim=1)


class Sharpener(nn.Module):
    """Doubles a depth map's size. It tries depths close to the old one, and the nearest and furthest nearby."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Linear(GUESSES * EVIDENCE + 2, width)
        self.body = nn.Sequential(*(Block(width) for _ in range(blocks)))
        self.score = nn.Conv2d(width, GUESSES, 1)

    def forward(self, rig: Rig, views: Tensor, rays: Tensor, coarse: Tensor, features: Tensor, step: float) -> Estimate:
        coarse = coarse.detach()
        middle = doubled(coarse, rays)
        nearest, furthest = (
            F.interpolate(sign * F.max_pool2d(sign * coarse, 3, 1, 1), scale_factor=2) - middle for sign in (1, -1)
        )
        nearest, furthest = nearest.clamp(min=2 * step), furthest.clamp(max=-2 * step)
        levels = torch.cat([middle + furthest, middle - step, middle, middle + step, middle + nearest], dim=1)
        found = _gathered(rig, views, rays, levels, middle, pooled=False)
        # How the guesses differ says more than what they share.
        contrasts = 2 * (found - found[:, 2:3])
        contrasts[:, 2] = found[:, 2]
        reaches = (torch.cat([nearest, -furthest], dim=1) / (2 * step)).log().permute(0, 2, 3, 1)
        inputs = torch.cat([*contrasts.unbind(1), reaches], dim=-1)
        features = self.body(self.stem(inputs).permute(0, 3, 1, 2) + doubled(features, rays))
        chances = (2 * self.score(features).float().contiguous()).softmax(dim=1)
        return Estimate((chances * levels).sum(dim=1, keepdim=True), _expected_colour(chances, found), features)


class Sweep(StoredModel):
    kind = "sweep"
    settings_type = SweepSettings
    settings: SweepSettings

    def __init__(self, s: SweepSettings) -> None:
        super().__init__()
        self.settings, width = s, s.width
        self.describer, self.gatherer = Describer(width), Gatherer(width)
        self.volume = VolumeNet(EVIDENCE + PLACE, width)
        self.hand_on = nn.ModuleList([nn.Conv2d(width + 2, 2 * width, 1), nn.Conv2d(2 * width, width, 1)])
        self.sharpeners = nn.ModuleList([Sharpener(2 * width, 2), Sharpener(width, 1)])
        self.blender, self.finisher = Blender(width), Finisher(4, 4, width)

    def encode(self, pictures: Tensor) -> Views:
        """`pictures` is … × 3 × H × W. Nothing here depends on a target."""
        full, half = encode(pictures)
        return Views(full, half, self.describer(half))

    def forward(self, rig: Rig, context: Views, planes: int) -> Drawing:
        """Draw a batch of targets, each from its own views."""
        (full, half, described), half_rays = context, halved(rig.rays)
        logits, first = self._sweep(rig, context, half_rays, planes)
        estimates = [first]
        for views, rays, step, hand_on, sharpen in zip(
            (half, full), (half_rays, rig.rays), STEPS, self.hand_on, self.sharpeners, strict=True
        ):
            last = estimates[-1]
            estimates.append(sharpen(rig, views, rays, last.level, hand_on(last.features), step / (planes - 1)))
        level, guess, features = estimates[-1]

        weights, colours, angles, sight = self.blender(rig, full, described, level, guess, features)
        blend = (weights[:, :, None] * colours).sum(dim=1)
        with torch.no_grad():
            # The views as they are: a guess at the colours of what none of them shows.
            unwarped = F.interpolate(_consensus(half[:, :, :3], rig.presence), blend.shape[2:], mode="bilinear")
            spread = (weights * (colours - blend[:, None]).abs().mean(dim=2)).sum(dim=1, keepdim=True)
            sighted = (weights * sight).sum(dim=1, keepdim=True)
            angle = (weights * angles).sum(dim=1, keepdim=True)
            extras = [(spread + 0.004).log() + 3.5, 2 * sighted - 1, (angle + 0.003).log() / 2 + 1, 2 * level - 1]
        coarse = F.interpolate(first.colour, scale_factor=STRIDE, mode="bilinear")
        pictures, share = self.finisher([blend, guess, coarse, unwarped], torch.cat(extras, dim=1), features)

        # Within a pixel's parallax of a view, that view is the answer.
        with torch.no_grad():
            own = sight / (1 + (angles * rig.units[:, 1:, None, None]) ** 4)
            own = own / own.sum(dim=1, keepdim=True).clamp(min=1)
            rest = 1 - own.sum(dim=1, keepdim=True)
        pictures = rest * pictures + (own[:, :, None] * colours).sum(dim=1)
        seen = sight.amax(dim=1, keepdim=True)
        with torch.no_grad():
            weights = rest * share * weights + own
            generated = pictures - (weights[:, :, None] * colours).sum(dim=1)
        return Drawing(pictures, seen, weights, generated, logits, estimates)

    def _sweep(self, rig: Rig, context: Views, rays: Tensor, planes: int) -> tuple[Tensor, Estimate]:
        levels = torch.linspace(0, 1, planes, device=rays.device)[None, :, None, None]
        found = _gathered(rig, context.half, rays, levels, levels.mean(dim=1, keepdim=True), pooled=True)
        depth, (x, y, _) = 1 / rig.inverse_depth(levels).clamp(min=0.3), halved(rays)[:, :, None].unbind(1)
        place = torch.broadcast_tensors(
            (2 * x * depth).clamp(-3, 3), (3 * y * depth).clamp(-3, 3), depth - 1, 3 * levels - 1.5
        )
        parts = _parts(levels, rig.presence.numel() * x[0].numel() / 2)
        opinions = [self.gatherer(rig, context.described, halved(rays), some) for some in parts]
        logits, volume = self.volume(torch.cat([found, torch.stack(place, dim=-1)], dim=-1), torch.cat(opinions, dim=1))
        chances = logits.softmax(dim=1)
        # Sharpened, so that a second, weaker peak does not drag the depth into the empty space between.
        level = ((3 * logits).softmax(dim=1) * levels).sum(dim=1, keepdim=True)
        with torch.no_grad():
            scatter = (chances * (levels - level).abs()).sum(dim=1, keepdim=True) * planes
            sureness = [(scatter + 0.2).log(), 3 * chances.amax(dim=1, keepdim=True) - 1]
        features = torch.cat([(chances[..., None] * volume).sum(dim=1).permute(0, 3, 1, 2), *sureness], dim=1)
        return logits, Estimate(level, _expected_colour(chances, found), features)
