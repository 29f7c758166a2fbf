"""Vehicles from the votes of the cells that show them. A vehicle is a row of numbers, in the order of `Box`."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from viewsmith.bird.lift.frames import CELL, FOCAL, USUAL_SIZE_M

ACROSS_M, ALONG_M, ALONG_SHARE = 0.6, 0.7, 0.04
"""How far apart votes for one car usually lie: across the view, and along it."""
FAINT, SURE = 0.22, 0.45
"""Between these scores, only a vehicle that is already being followed counts."""
FULL_SUPPORT_M2 = 1.2
USUAL_DOUBT = 0.07
EVERY_CELL_BEYOND_M, FURTHEST_M = 14.0, 80.0
MOST_VOTERS, MOST_VEHICLES = 1024, 24
MOST_OVERLAP = 0.2
LORRY_HEIGHT_M, SAME_PAINT = 2.6, 0.15
ROOF_GAIN = 1.2
"""A roof gets more light than the sides that the camera sees."""


class Box(IntEnum):
    """The first five are a Footprint's."""

    RIGHT = 0
    AHEAD = 1
    LENGTH = 2
    WIDTH = 3
    HEADING = 4
    HEIGHT = 5
    RED = 6
    GREEN = 7
    BLUE = 8
    SCORE = 9


class Cells(NamedTuple):
    """Maps over a panorama's cells, with any channels first."""

    bearing: Tensor
    """In radians right of the direction of travel."""
    vehicle: Tensor
    paint: Tensor
    colour: Tensor
    votes: Tensor
    doubt: Tensor

    def voted(self) -> tuple[Tensor, Tensor]:
        """Return the distance and bearing that each cell gives for its vehicle's centre."""
        distance = self.votes[0].exp()
        return distance, self.bearing + self.votes[1] / distance


def _closeness(distance: Tensor, bearing: Tensor, to_distance: Tensor, to_bearing: Tensor, bulk: Tensor) -> Tensor:
    """From 1 down to 0. Votes for a long vehicle scatter further, by its `bulk` in car lengths."""
    across = (bearing - to_bearing) * (to_distance / (ACROSS_M * bulk))
    along = (distance - to_distance) / (ALONG_M * bulk**2 + ALONG_SHARE * to_distance)
    return (1 - (across.square() + along.square()) / 6).clamp(min=0).square()


def find_vehicles(cells: Cells) -> Tensor:
    """Take the densest cluster of votes, then the densest of the rest, and so on. A row may score 0."""
    distance, bearing = cells.voted()
    # A near vehicle covers thousands of cells; a lattice of them says as much.
    spacing = (EVERY_CELL_BEYOND_M / distance.clamp(min=2)).ceil().long()
    rows, columns = torch.arange(distance.shape[0])[:, None], torch.arange(distance.shape[1])
    voting = (cells.vehicle > 0.4) & (rows % spacing == 0) & (columns % spacing == 0) & (distance < FURTHEST_M)
    trust = USUAL_DOUBT * (-cells.doubt).exp()
    support = voting * cells.vehicle * (spacing * distance * (CELL / FOCAL)).square() * trust.clamp(max=1)
    # An exported graph has fixed sizes; otherwise work stops where the votes do.
    fixed = torch.compiler.is_exporting()
    support, voters = support.flatten().topk(min(MOST_VOTERS, support.numel() if fixed else max(int(voting.sum()), 1)))
    maps = torch.cat([torch.stack([distance, bearing, trust, cells.paint]), cells.colour, cells.votes])
    facts = maps.flatten(1)[:, voters]
    (distance, bearing, trust, paint), colour, votes = facts[:4], facts[4:7], facts[7:]
    closeness = _closeness(distance[:, None], bearing[:, None], distance, bearing, votes[6].exp().clamp(min=1))

    clusters = []
    for _ in range(MOST_VEHICLES):
        densest = ((support[None] @ closeness) * (support > 0)).argmax(dim=1)
        members = closeness.index_select(1, densest)[:, 0]
        clusters.append(members * support)
        support = support * (members == 0)
        if not fixed and clusters[-1].sum() < FAINT * FULL_SUPPORT_M2:
            break
    shares = torch.stack(clusters)

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        weighted = shares * weights
        # Clamped, as the ONNX exporter takes the addition of so small a number for none.
        return values @ weighted.T / weighted.sum(dim=1).clamp(min=1e-12)

    log_distance, _, cos_twice, sin_twice, cos, sin, *log_size = mean(votes, trust.square())
    distance, bearing = log_distance.exp(), mean(bearing[None], trust.square())[0]
    # The line that a vehicle lies along is far surer than which end is its front.
    facing = torch.atan2(sin_twice, cos_twice + 1e-7) / 2
    facing = facing + torch.pi * (facing.cos() * cos + facing.sin() * sin < 0)
    length, width, height = (usual * log.exp() for usual, log in zip(USUAL_SIZE_M, log_size, strict=True))
    heading = ((facing - bearing) * (180 / torch.pi) + 540) % 360 - 180
    # A lorry's load is not its paint, but is most of it.
    lit = (paint.square() + 1e-4 + (height[:, None] > LORRY_HEIGHT_M)) * (colour.amax(dim=0) + 0.08)
    roof = mean(colour, lit)
    for _ in range(2):  # towards the commonest colour, as windows and lights would grey a mean
        roof = mean(colour, lit / (SAME_PAINT**2 + (colour[:, None] - roof[..., None]).square().sum(dim=0)).square())
    roof = (roof * ROOF_GAIN).clamp(max=1)
    place = distance * bearing.sin(), distance * bearing.cos()
    boxes = torch.stack([*place, length, width, heading, height, *roof], dim=1)
    score = (shares.sum(dim=1) / FULL_SUPPORT_M2).clamp(max=1)
    outranked = (overlaps(boxes).tril(-1) > MOST_OVERLAP).any(dim=1)
    return torch.cat([boxes, (score * (score >= FAINT) * ~outranked)[:, None]], dim=1)


def own_axes(boxes: Tensor, right: Tensor, ahead: Tensor) -> tuple[Tensor, Tensor]:
    """Return metres to a vehicle's right and towards its nose. `boxes` has its fields first, and broadcasts."""
    angle, x, y = boxes[Box.HEADING] * (torch.pi / 180), right - boxes[Box.RIGHT], ahead - boxes[Box.AHEAD]
    cos, sin = angle.cos(), angle.sin()
    return x * cos + y * sin, y * cos - x * sin


def overlaps(boxes: Tensor) -> Tensor:
    """For each two vehicles, about what share of the smaller one lies in the other."""
    steps, fields = torch.linspace(-0.4, 0.4, 5), boxes.T[..., None, None]
    x, y, angle = steps * fields[Box.WIDTH], steps[:, None] * fields[Box.LENGTH], fields[Box.HEADING] * (torch.pi / 180)
    right = fields[Box.RIGHT] + x * angle.cos() - y * angle.sin()
    ahead = fields[Box.AHEAD] + x * angle.sin() + y * angle.cos()
    others = fields[..., None]
    x, y = own_axes(others, right, ahead)
    shares = ((2 * x.abs() < others[Box.WIDTH]) & (2 * y.abs() < others[Box.LENGTH])).float().mean(dim=(2, 3))
    return torch.maximum(shares, shares.T)


def explained(cells: Cells, boxes: Tensor) -> Tensor:
    """Return which cells vote for somewhere near one of these vehicles."""
    fields = boxes.T[..., None, None]
    right, ahead, bulk = fields[Box.RIGHT], fields[Box.AHEAD], (fields[Box.LENGTH] / USUAL_SIZE_M[0]).clamp(min=1)
    centres = (right.square() + ahead.square()).sqrt(), torch.atan2(right, ahead)
    return (_closeness(*cells.voted(), *centres, 1.6 * bulk) * fields[Box.SCORE]).sum(dim=0) > 0
