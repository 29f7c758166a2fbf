"""Paints vehicles from above."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.frames import USUAL_SIZE_M
from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.network import SPRITE_KINDS, SPRITE_SIZE
from viewsmith.bird.lift.vehicles import LORRY_HEIGHT_M, Box, own_axes
from viewsmith.geometry import GroundGrid
from viewsmith.geometry.warp import Window

VEHICLE_MARGIN_M = 0.8
"""Within this of a vehicle lie its shadow and its fringe."""


def sprites_for(sprites: Tensor, grid: GroundGrid) -> Tensor:
    """Shrink them to a little over a car's size on this grid, with their channels first."""
    rows, columns = (
        min(max(round(1.4 * metres / grid.resolution_m), 1), most)
        for metres, most in zip(USUAL_SIZE_M, SPRITE_SIZE, strict=False)
    )
    return F.interpolate(sprites.permute(0, 3, 1, 2), (rows, columns), mode="area").contiguous()


def _kinds(boxes: Tensor) -> Tensor:
    length, height, number = boxes[:, Box.LENGTH], boxes[:, Box.HEIGHT], SPRITE_KINDS.index
    kinds = torch.where(length > 4.3, number("saloon"), number("hatchback"))
    for kind, taller_than in ("suv", 1.62), ("van", 1.9), ("lorry", LORRY_HEIGHT_M):
        kinds = torch.where(height > taller_than, number(kind), kinds)
    return torch.where((height > LORRY_HEIGHT_M) & (height < 3.4) & (length > 9), number("bus"), kinds)


def _window(grid: GroundGrid, box: Tensor) -> Window:
    """The part of the grid that a vehicle can touch."""
    right, ahead, length, width = box[: Box.HEADING].tolist()
    reach = (math.hypot(length, width) / 2 + 1.5 * VEHICLE_MARGIN_M) / grid.resolution_m + 1
    (left, top), (end, bottom) = (grid.to_pixels((right, ahead)) + np.array([[-reach], [reach]])).clip(0).astype(int)
    return np.s_[top:bottom, left:end]


def _painted(sprites: Tensor, boxes: Tensor, right: Tensor, ahead: Tensor) -> Tensor:
    """Return the sum of these vehicles' premultiplied RGBA, then the number that are close to each pixel."""
    chosen, fields = sprites[_kinds(boxes)], boxes.T[..., None, None]
    coloured = chosen[:, :3] + chosen[:, 3:6] * boxes[:, Box.RED : Box.SCORE, None, None]
    (x, y), half_width, half_length = own_axes(fields, right, ahead), fields[Box.WIDTH] / 2, fields[Box.LENGTH] / 2
    places = torch.stack([x / half_width, -y / half_length], dim=-1)
    patches = F.grid_sample(torch.cat([coloured, chosen[:, 6:]], dim=1), places, align_corners=False)
    close = (x.abs() < half_width + VEHICLE_MARGIN_M) & (y.abs() < half_length + VEHICLE_MARGIN_M)
    return (torch.cat([patches, close[:, None].float()], dim=1) * (fields[Box.SCORE, :, None] > 0)).sum(dim=0)


def paint_vehicles(layout: Layout, sprites: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Return each vehicle in its kind, place and colour as premultiplied RGBA, and the ground close to any."""
    if torch.compiler.is_exporting():  # a graph cannot know each vehicle's window
        layer = _painted(sprites, boxes, layout.right, layout.ahead)
    else:
        layer = torch.zeros(5, *layout.in_view.shape)
        for box in boxes[boxes[:, Box.SCORE] > 0]:
            rows, columns = _window(layout.grid, box)
            if (window := layer[:, rows, columns]).numel():
                window += _painted(sprites, box[None], layout.right[columns], layout.ahead[rows])
    return layer[:4] / layer[3].clamp(min=1), layer[4] > 0
