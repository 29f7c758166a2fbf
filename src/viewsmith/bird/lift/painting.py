"""Paints what the camera does not see: hidden ground, and vehicles from above."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.frames import USUAL_SIZE_M
from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.network import SPRITE_KINDS, SPRITE_SIZE
from viewsmith.bird.lift.vehicles import Box, own_axes
from viewsmith.geometry import GroundGrid
from viewsmith.geometry.warp import Window

FILL_CELLS = 80
"""Hidden ground is worked out on this many cells along the grid."""
FILL_REACHES = (1, 9), (1, 31), (5, 61), (25, 121)
"""In those cells, across and along. They are long and narrow because roads, lanes and verges run ahead."""
NEARER_COUNTS = 25
NO_GROUND = 0.35
VEHICLE_MARGIN_M = 0.8
"""Within this of a vehicle lie its shadow and its fringe."""


@lru_cache(maxsize=32)
def _tents(outputs: int, inputs: int, reach: int) -> np.ndarray:
    """The matrix that resamples a line, with a triangular filter that reaches this many outputs to each side."""
    gaps = abs((np.arange(inputs) + 0.5) * outputs / inputs - np.arange(outputs)[:, None] - 0.5)
    return ((1 - gaps / reach).clip(0) / reach * outputs / inputs).astype(np.float32)


def _filtered(maps: Tensor, size: tuple[int, int], across: int = 1, along: int = 1) -> Tensor:
    rows, columns = _tents(size[0], maps.shape[-2], along), _tents(size[1], maps.shape[-1], across)
    return torch.from_numpy(rows) @ (maps @ torch.from_numpy(columns).T)


def hidden_ground(flat: Tensor, seen: Tensor) -> Tensor:
    """Return the ground's colours carried on from where it is seen."""
    rows = min(FILL_CELLS, seen.shape[0])
    size = rows, min(max(round(rows * seen.shape[1] / seen.shape[0]), 1), 4 * FILL_CELLS)
    known = _filtered(torch.cat([flat * seen, seen[None].float()]), size)
    total = known.mean(dim=(1, 2), keepdim=True) + 1e-4 * torch.tensor([NO_GROUND] * 3 + [1])[:, None, None]
    for reach in reversed(FILL_REACHES):
        total = total / NEARER_COUNTS + _filtered(known, size, *reach)
    return F.interpolate((total[:3] / total[3:])[None], seen.shape, mode="bilinear")[0]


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
    for kind, taller_than in ("suv", 1.62), ("van", 1.9), ("lorry", 2.6):
        kinds = torch.where(height > taller_than, number(kind), kinds)
    return torch.where((height > 2.6) & (height < 3.4) & (length > 9), number("bus"), kinds)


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
