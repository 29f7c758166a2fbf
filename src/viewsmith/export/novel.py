"""A novel-view model for a set number and size of pictures: those and their cameras in, a new view out."""

import math
from dataclasses import asdict

import torch
from torch import Tensor, nn

from viewsmith.errors import InputError
from viewsmith.export.graph import Graph, levels
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.world import SIZE, pose_vectors
from viewsmith.novel.sweep.network import STRIDE, Sweep
from viewsmith.novel.sweep.rig import rig_from, stacked

PLANES, MOST_PIXELS = 48, 600_000


def _images(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2)[None].float() / 255


class GQNGraph(nn.Module):
    def __init__(self, network: GQN) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor, poses: Tensor, target_pose: Tensor) -> tuple[Tensor, ...]:
        drawn = self.network(_images(pictures), pose_vectors(poses[None]), pose_vectors(target_pose[None, None]))
        return (levels(drawn[0, 0]),)


class SweepGraph(nn.Module):
    def __init__(self, network: Sweep) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, pictures: Tensor, lenses: Tensor, poses: Tensor, target_lens: Tensor, target_pose: Tensor, depths: Tensor
    ) -> tuple[Tensor, ...]:
        views, height, width, _ = pictures.shape
        down, across = (torch.arange(STRIDE * math.ceil(side / STRIDE)) + 0.5 for side in (height, width))
        fx, fy, cx, cy = target_lens
        rays = torch.stack(torch.broadcast_tensors((across - cx) / fx, (down[:, None] - cy) / fy, torch.ones(1)))
        shares = lenses / torch.tensor([width, height, width, height])
        rig = stacked([rig_from(rays, fx, target_pose, poses, shares, depths, torch.ones(views))])
        drawing = self.network(rig, self.network.encode(_images(pictures)), PLANES)
        depth = rig.units[0, 0] / rig.inverse_depth(drawing.estimates[-1].level)
        picture, depth, seen = (maps[0, :, :height, :width] for maps in (drawing.pictures, depth, drawing.seen))
        return levels(picture), depth[0], seen[0] > 0.5


def gqn_graph(network: GQN, views: int, size: tuple[int, int] | None) -> Graph:
    if size not in (None, (SIZE, SIZE)):
        raise InputError(f"a GQN takes and gives only {SIZE}×{SIZE} pictures")
    inputs = {
        "pictures": torch.zeros(views, SIZE, SIZE, 3, dtype=torch.uint8),
        "world_from_cameras": torch.eye(4).repeat(views, 1, 1),
        "world_from_target": torch.eye(4),
    }
    return Graph(GQNGraph(network), inputs, ("picture",), {"world": asdict(network.settings.world)})


def sweep_graph(network: Sweep, views: int, size: tuple[int, int]) -> Graph:
    if min(size) < 2 * STRIDE or math.prod(size) > MOST_PIXELS:
        raise InputError(f"sweep is exported for at least {2 * STRIDE} pixels a side, and {MOST_PIXELS:,} in all")
    inputs = {
        "pictures": torch.zeros(views, size[1], size[0], 3, dtype=torch.uint8),
        "lenses": torch.ones(views, 4),
        "world_from_cameras": torch.eye(4).repeat(views, 1, 1),
        "target_lens": torch.ones(4),
        "world_from_target": torch.eye(4),
        "depth_range": torch.tensor([1.0, 2.0]),
    }
    return Graph(SweepGraph(network), inputs, ("picture", "depth", "seen"), {})
