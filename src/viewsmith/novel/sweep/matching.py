"""How well the views agree at a guessed depth. Nothing here is learned, so it carries over to any picture."""

from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.novel.sweep.rig import Rig

CHANNELS, EVIDENCE = 5, 12
"""A view's channels are RGB, its normalised detail and its contrast. Evidence begins with a mean RGB."""
MISMATCH = 0.35
"""The cost where no two views show a point."""


def blurred(maps: Tensor) -> Tensor:
    """A 3×3 binomial filter on B × C × H × W."""
    maps = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    maps = maps[..., 1:] + maps[..., :-1]
    maps = maps[..., 1:] + maps[..., :-1]
    maps = maps[..., 1:, :] + maps[..., :-1, :]
    return (maps[..., 1:, :] + maps[..., :-1, :]) / 16


def halved(maps: Tensor) -> Tensor:
    """Average 2×2 blocks of the last two axes. Slices do this several times faster than pooling."""
    maps = maps[..., ::2, :] + maps[..., 1::2, :]
    return (maps[..., ::2] + maps[..., 1::2]) / 4


def encode(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Turn … × 3 × H × W pictures into … × CHANNELS maps at full and at half size."""

    def described(colours: Tensor) -> Tensor:
        grey = colours.mean(dim=1, keepdim=True)
        detail = grey - blurred(blurred(grey))
        contrast = blurred(blurred(detail.abs()))
        maps = [colours, detail / (contrast + 0.008), (1 + contrast * 500).log() / 4]
        return torch.cat(maps, dim=1).unflatten(0, pictures.shape[:-3])

    flat = pictures.flatten(0, -4).contiguous()
    half = F.interpolate(flat, [(side + 1) // 2 for side in flat.shape[2:]], mode="bilinear")
    return described(flat), described(half)


def warped(views: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """Read B × V × C maps at B × V × K × H × W places."""
    values = F.grid_sample(views.flatten(0, 1), places.flatten(0, 1).flatten(1, 2), mode, "border", False)
    return values.unflatten(2, places.shape[2:4]).unflatten(0, views.shape[:2])


def inside(places: Tensor) -> Tensor:
    """1 within a picture and 0 outside it, with a soft rim, so that its edge does not flicker."""
    return torch.maximum(places[..., 0].abs(), places[..., 1].abs()).mul_(-50).add_(50.5).clamp_(0, 1)


@torch.no_grad()
def evidence(rig: Rig, views: Tensor, rays: Tensor, levels: Tensor, closeness: Tensor, *, pooled: bool) -> Tensor:
    """Return B × K × H × W × EVIDENCE for K guesses at each pixel's depth; at half the size if `pooled`."""
    places, _ = rig.project(rays, rig.inverse_depth(levels))
    samples, shown = warped(views, places), inside(places)
    pairs = list(combinations(range(views.shape[1]), 2)) or [(0, 0)]
    shrink = halved if pooled else lambda maps: maps
    shown, closeness = shrink(shown), shrink(closeness)[:, :, None]
    present, weights = shown * rig.presence[..., None, None, None], shown * closeness

    sums: list[Tensor | float] = [1e-6 * MISMATCH, 1e-6, 1e-6, 1e-3 * MISMATCH, 1e-3]
    best = None
    for first, second in pairs:
        gaps = (samples[:, first, :4] - samples[:, second, :4]).abs_()
        colour, detail = shrink(gaps[:, :3].sum(dim=1)) / 3, shrink(gaps[:, 3])
        both = present[:, first] * present[:, second] * (first != second)
        near = (weights[:, first] * weights[:, second]).square_() * (first != second)
        terms = near * colour, near * detail, near, both * colour, both
        sums = [total + term for total, term in zip(sums, terms, strict=True)]
        # The best pair still agrees where something hides the point from all other views.
        cost = torch.lerp(both.new_full((), MISMATCH), colour if pooled else blurred(colour), both)
        best = cost if best is None else torch.minimum(best, cost)
    near_colour, near_detail, near_total, even_colour, even_total = map(torch.as_tensor, sums)
    assert best is not None

    samples, weights = shrink(samples), weights.square_() + 1e-5 * closeness
    mean = (samples * weights[:, :, None]).sum(dim=1) / weights.sum(dim=1, keepdim=True)
    flattest = torch.lerp(present.new_ones(()), samples[:, :, 4], present).amin(dim=1)
    costs = near_colour / near_total, even_colour / even_total, best
    return torch.stack(
        [
            *(3 * mean[:, :3] - 1.5).unbind(1),
            *((cost + 0.004).log_() + 3 for cost in costs),
            2 * near_detail / near_total - 1.5,
            3 * mean[:, 4] - 1.5,
            3 * flattest - 1.5,
            1.5 * mean[:, 3].abs(),
            present.sum(dim=1).clamp(max=3) - 2,
            weights.amax(dim=1) * 2 - 1,
        ],
        dim=-1,
    )
