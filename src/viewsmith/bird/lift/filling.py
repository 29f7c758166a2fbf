"""Fills in hidden ground by carrying the seen ground on along the road."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

FILL_CELLS = 80
"""Hidden ground is worked out on this many cells along the grid."""
FILL_REACHES = (1, 5), (1, 15), (2, 41), (6, 81), (25, 121)
"""In those cells, across and along. They are long and narrow, as lanes and verges are."""
NEARER_COUNTS = 8
NO_GROUND = 0.35
ROOM_TO_BEND = 1.5
"""The straightened road gets this many times the grid's width."""
STRAY_SLOPES = 0.6, 0.3, 0.15
"""In each round of the fit, how far an edge may run from the road's course and still count."""
PULL_AHEAD = 0.02


def hidden_ground(flat: Tensor, seen: Tensor) -> Tensor:
    """Straighten the road, spread its colours along it, and bend it back."""
    rows = min(FILL_CELLS, seen.shape[0])
    columns = min(max(round(rows * seen.shape[1] / seen.shape[0]), 1), 4 * FILL_CELLS)
    fine = _filtered(torch.cat([flat * seen, seen[None].float()]), (2 * rows, 2 * columns))
    course, size = _course(fine), (rows, round(ROOM_TO_BEND * columns))
    known = _shifted(fine, course, ROOM_TO_BEND, size, "zeros")
    total = known.mean(dim=(1, 2), keepdim=True) + 1e-4 * torch.tensor([NO_GROUND] * 3 + [1])[:, None, None]
    for reach in reversed(FILL_REACHES):
        total = total / NEARER_COUNTS + _filtered(known, size, *reach)
    return _shifted(total[:3] / total[3:], -course / ROOM_TO_BEND, 1 / ROOM_TO_BEND, seen.shape, "border")


def _course(known: Tensor) -> Tensor:
    """Fit a parabola that the seen ground's edges run along. Return each row's shift, in half widths of the grid."""
    grey, (rows, columns) = known[:3].mean(dim=0) / known[3].clamp(min=0.01), known.shape[1:]
    right, down = grey[:, 1:] - grey[:, :-1], grey[1:] - grey[:-1]
    right, down = right[1:] + right[:-1], down[:, 1:] + down[:, :-1]
    whole, squares = F.max_pool2d(-known[None, 3:], 2, 1)[0, 0] < -0.9, right.square() + down.square() + 4e-5
    places, slopes = torch.linspace(-1, 1, rows - 1), torch.zeros(rows - 1)
    powers = torch.stack([torch.ones_like(places), places, places.square()])
    for stray in STRAY_SLOPES:
        weighted = right * whole / (1 + (right * slopes[:, None] + down).square() / (squares * stray**2)).square()
        (a, b, c), (p, q) = powers @ (weighted * right).sum(dim=1), powers[:2] @ (weighted * down).sum(dim=1)
        pull = PULL_AHEAD * a + 1e-3
        a, c = a + pull, c + pull
        slopes = ((b * q - c * p) + (b * p - a * q) * places) / (a * c - b * b)
    shifts = F.pad(slopes.cumsum(dim=0), (1, 0))
    return (shifts - shifts[rows // 2]) * (2 / columns)


def _shifted(maps: Tensor, shifts: Tensor, width: float, size: tuple[int, ...], padding: str) -> Tensor:
    """Resample `width` times the maps' width, with each row moved sideways."""
    y, x = ((2 * torch.arange(side) + 1) / side - 1 for side in size)
    x = width * x + F.interpolate(shifts[None, None], size[0], mode="linear")[0].T
    places = torch.stack([x, y[:, None].expand_as(x)], dim=-1)
    return F.grid_sample(maps[None], places[None], padding_mode=padding, align_corners=False)[0]


@lru_cache(maxsize=32)
def _tents(outputs: int, inputs: int, reach: int) -> np.ndarray:
    """The matrix that resamples a line, with a triangular filter that reaches this many outputs to each side."""
    gaps = abs((np.arange(inputs) + 0.5) * outputs / inputs - np.arange(outputs)[:, None] - 0.5)
    return ((1 - gaps / reach).clip(0) / reach * outputs / inputs).astype(np.float32)


def _filtered(maps: Tensor, size: tuple[int, int], across: int = 1, along: int = 1) -> Tensor:
    rows, columns = _tents(size[0], maps.shape[-2], along), _tents(size[1], maps.shape[-1], across)
    maps = torch.from_numpy(rows).expand(len(maps), -1, -1).bmm(maps)
    return maps if across == 1 and size[1] == maps.shape[-1] else maps @ torch.from_numpy(columns).T
