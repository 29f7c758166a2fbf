"""Where upright things stand: at the range that the network gives them, and where they meet the ground."""

import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.frames import CELL, FOCAL
from viewsmith.bird.lift.layout import Layout, read_at

LOWEST_M, HIGHEST_M = 0.15, 2.2
LEAST_HEIGHT_M = 0.3
"""Of upright surface, for something to be marked."""
THINNEST_M, DOUBTS_DEEP, DEEPEST = 0.45, 1.5, 0.2
"""A mark reaches this far before and behind a thing, or as far as its range is in doubt, up to a share of that."""
MOST_DOUBT = 0.35
FOOT_WEIGHT = 2.2


def find_obstacles(layout: Layout, surfaces: Tensor, standing: Tensor, ranges: Tensor, colour: Tensor) -> Tensor:
    """Return, on the grid, a strength that passes 1 at an obstacle, and its RGB.

    `surfaces` has the chances of ground and of an obstacle. The other maps are of cells: the chance of something
    that is drawn in no other way; the logs of its range and of that range's doubt; and its colour.
    """
    log_range, doubt = ranges[0], ranges[1].exp()
    distance = log_range.exp()
    above_ground = layout.height_m - layout.drops * distance
    counted = (above_ground > LOWEST_M) & (above_ground < HIGHEST_M) & (doubt < MOST_DOUBT)
    metres = (2 * standing - 0.6).clamp(0, 1) * counted * distance * (CELL / FOCAL / LEAST_HEIGHT_M)
    reach = (THINNEST_M / distance + DOUBTS_DEEP * doubt).clamp(max=DEEPEST)
    gaps = (layout.log_rings - log_range.T.contiguous()[..., None]) / reach.T.contiguous()[..., None]
    weighted = torch.cat([metres[None], metres * colour]).permute(2, 0, 1).contiguous()
    rings = (weighted @ gaps.square_().neg_().add_(1).relu_()).permute(1, 2, 0).contiguous()

    foot = read_at(surfaces[1:], layout.rings_in_panorama) * read_at(surfaces[:1], layout.before_rings) * FOOT_WEIGHT
    rings = rings + torch.cat([foot, foot * read_at(colour, layout.rings_in_panorama)])
    # Neighbouring bearings lend to each other, which closes the gaps in a wall that is seen at a glance.
    rings = torch.lerp(rings, F.avg_pool2d(rings[None], 3, 1, 1)[0], 0.7)
    rings = torch.cat([rings[:1].clamp(max=3), rings[1:] / (rings[:1] + 1e-6)])
    return read_at(rings, layout.grid_in_rings)
