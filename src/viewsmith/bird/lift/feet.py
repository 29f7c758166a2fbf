"""Where vehicles meet the road, which convolutions alone are slow to measure to a fraction of a pixel."""

import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.frames import FOCAL, USUAL_HEIGHT_M, Surface

CLUES = 3
REACH = 7, 5
"""A cell hears of feet this many cells below it, and across."""
LOWEST_COUNTS = 12
"""How strongly tyres outweigh the sills and bumpers above them."""


@torch.no_grad()
def foot_clues(surfaces: Tensor, log_range: Tensor, drop: Tensor, log_height: Tensor) -> Tensor:
    """For cells of 8 pixels: how much further flat ground would put a vehicle's foot than its range does.

    Return that for the lowest feet, and for all, and how many there are. `surfaces` are logits for 2 pixels,
    and the rest is for 4.
    """
    chances = surfaces.softmax(dim=1)
    vehicle, ground = chances[:, Surface.VEHICLE] + chances[:, Surface.PAINT], chances[:, Surface.GROUND]
    edges = F.pad((vehicle[:, :-2] - vehicle[:, 1:-1]).relu() * ground[:, 2:], (0, 0, 0, 2))[:, None]
    below = drop[:, :, :1, :1].float() + torch.arange(edges.shape[2], device=edges.device)[:, None] * (2 / FOCAL)
    flat_range = log_height + (USUAL_HEIGHT_M / below.clamp(min=0.01)).log()
    # The range is read a cell above the edge, where it is the vehicle's own.
    own = F.interpolate(F.pad(log_range, (0, 0, 1, 0), mode="replicate")[:, :, :-1], scale_factor=2)
    gaps = (flat_range - own).clamp(-0.4, 0.4)
    lowest = edges.square() * (-LOWEST_COUNTS * gaps).exp()
    sums = F.avg_pool2d(torch.cat([lowest * gaps, lowest, edges * gaps, edges], dim=1), 4)
    sums = F.avg_pool2d(F.pad(sums, (REACH[1] // 2, REACH[1] // 2, 0, REACH[0] - 1)), REACH, 1)
    means = [gain * sums[:, n] / (sums[:, n + 1] + 2e-4) for n, gain in ((0, 14), (2, 5))]
    return torch.stack([*means, (60 * sums[:, 3]).clamp(max=2)], dim=1)
