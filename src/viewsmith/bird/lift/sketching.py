"""From what the network read in a panorama to a top view, as it is before the generator."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from viewsmith.bird.lift.filling import hidden_ground
from viewsmith.bird.lift.frames import CELL
from viewsmith.bird.lift.layout import Layout, read_at
from viewsmith.bird.lift.network import Reading
from viewsmith.bird.lift.obstacles import find_obstacles
from viewsmith.bird.lift.painting import paint_vehicles
from viewsmith.bird.lift.tracking import Memory
from viewsmith.bird.lift.vehicles import SURE, Box, Cells, explained, find_vehicles
from viewsmith.bird.result import Layer

SEEN_GROUND_LEAD, CLEAR_GROUND = 0.5, 0.8
"""By how much ground must be likelier than something upright to keep its pixels, and to lend its colour."""
RIM_COLOUR, RIM_SHARE, RIM_ENDS = (1.0, 0.75, 0.2), 0.6, 1.7
"""An obstacle turns amber towards its edge, up to this strength, so that a dark coat shows on a dark road."""


class Sketch(NamedTuple):
    picture: Tensor
    layers: Tensor
    boxes: Tensor


def sketch(
    layout: Layout, sprites: Tensor, panorama: Tensor, flat: Tensor, reading: Reading, memory: Memory | None = None
) -> Sketch:
    """Pictures are 3 × H × W in [0, 1]. `reading` is of this one panorama. `memory` steadies a sequence."""
    _, ground, obstacle, unpainted, paint, bonnet = reading.surfaces[0].softmax(dim=0) * layout.in_frame
    vehicle = unpainted + paint
    colour = F.avg_pool2d(panorama[None], CELL)[0]
    vehicle_cells, paint_cells, obstacle_cells = F.avg_pool2d(torch.stack([vehicle, paint, obstacle])[None], 2)[0]
    cells = Cells(layout.bearings, vehicle_cells, paint_cells, colour, reading.votes[0], reading.vote_doubt[0])
    boxes = find_vehicles(cells)
    if memory:
        boxes = memory.vehicles(boxes)
    else:
        scores = boxes[:, Box.SCORE :]
        boxes = torch.cat([boxes[:, : Box.SCORE], scores * (scores >= SURE)], dim=1)

    # A vehicle too faint to be drawn as one must not vanish.
    standing = obstacle_cells + vehicle_cells * ~explained(cells, boxes)
    ranges = torch.cat([reading.log_range, reading.range_doubt])
    obstacles = find_obstacles(layout, torch.stack([ground, obstacle]), standing, ranges, colour)
    strength = memory.obstacles(obstacles[0]) if memory else obstacles[0]
    # A vehicle's fringe would be drawn out into a long line.
    upright = obstacle + F.max_pool2d(vehicle[None], (1, 3), 1, (0, 1))[0]
    leads = torch.stack([ground - upright, bonnet - ground - upright])
    ground_lead, bonnet_lead = read_at(leads, layout.grid_in_panorama)
    vehicles, near_vehicle = paint_vehicles(layout, sprites, boxes)

    shown, hidden = layout.in_view & (bonnet_lead <= 0), ground_lead < SEEN_GROUND_LEAD
    covered, blocked = vehicles[3] > 0.5, (strength > 1) & hidden & ~near_vehicle
    filled = hidden_ground(flat, (ground_lead > CLEAR_GROUND) & shown & ~near_vehicle)
    rim = RIM_SHARE * ((RIM_ENDS - strength) / (RIM_ENDS - 1)).clamp(0, 1)
    marks = obstacles[1:] + rim * (torch.tensor(RIM_COLOUR)[:, None, None] - obstacles[1:])
    generated = torch.where(blocked, marks, torch.where(hidden, filled, flat))
    picture = torch.where(hidden | covered, generated * (1 - vehicles[3]) + vehicles[:3], flat) * shown
    layers = torch.where(blocked, int(Layer.OBSTACLE), int(Layer.SEEN_GROUND) + hidden.long())
    return Sketch(picture, torch.where(covered, int(Layer.VEHICLE), layers) * shown, boxes)
