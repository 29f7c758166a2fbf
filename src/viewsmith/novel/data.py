"""Scenes of posed 64×64 views, from procedural rooms or DeepMind's records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from viewsmith.errors import InputError
from viewsmith.geometry import Array
from viewsmith.nn.device import from_pictures
from viewsmith.novel.gqn.volume import VolumeSettings
from viewsmith.novel.gqn.world import World, pose_vectors
from viewsmith.scenes.rooms import FOV_DEG, RoomKind, make_room
from viewsmith.scenes.seeds import Split, stream
from viewsmith.training.recipe import Batch

WORLD_SAMPLE = 200
OBJECT_VOLUME = VolumeSettings(low=(-1.1, -1.1, -1.1), high=(1.1, 1.1, 1.1), cells=(24, 24, 24))


@dataclass(frozen=True)
class PosedViews:
    world_from_camera: Array
    pictures: Callable[[Sequence[int]], Array]
    """Reads or renders only the views asked for."""


class Scenes(Protocol):
    world: World
    volume: VolumeSettings | None
    """Bounds that hold every scene, where the cameras are known well enough to use them."""
    count: int | None
    """None if endless."""

    def scene(self, seed: int, number: int) -> PosedViews: ...


class RoomScenes:
    """Rendering costs a small part of a training step, so no room is ever seen twice."""

    def __init__(self, kind: RoomKind, split: Split) -> None:
        self.kind, self.split = kind, split
        self.count: int | None = None
        self.volume: VolumeSettings | None = OBJECT_VOLUME if kind == "shepard-metzler" else VolumeSettings()
        self.world = _world_of(self, kind, FOV_DEG)

    def scene(self, seed: int, number: int) -> PosedViews:
        room = make_room(self.kind, self.split, number, seed=seed)
        poses = np.stack([camera.world_from_camera for camera in room.cameras])
        return PosedViews(poses, lambda views: np.stack([room.picture(view) for view in views]))


def open_scenes(source: Path | RoomKind, split: Split) -> Scenes:
    return RoomScenes(source, split)


def _world_of(scenes: Scenes, name: str, fov_deg: float) -> World:
    numbers = range(min(scenes.count or WORLD_SAMPLE, WORLD_SAMPLE))
    return World.around(
        name, fov_deg, np.concatenate([scenes.scene(0, number).world_from_camera for number in numbers])
    )


@dataclass(frozen=True)
class ViewBatches:
    """A step's scenes all have the same number of context views. A query is never among them."""

    scenes: Scenes
    seed: int
    fewest_views: int
    most_views: int
    queries: int

    def batch(self, step: int, samples: Sequence[int]) -> Batch:
        views = int(stream("context views", self.seed, step).integers(self.fewest_views, self.most_views + 1))
        pictures, poses = [], []
        for number in samples:
            scene = self.scenes.scene(self.seed, number)
            if len(scene.world_from_camera) < views + self.queries:
                raise InputError(
                    f"a scene has {len(scene.world_from_camera)} views, too few for {views} of context and {self.queries} to query"
                )
            chosen = stream("views", self.seed, number).permutation(len(scene.world_from_camera))[
                : views + self.queries
            ]
            pictures.append(scene.pictures(chosen.tolist()))
            poses.append(pose_vectors(scene.world_from_camera[chosen]))
        images, vectors = from_pictures(np.stack(pictures)), torch.from_numpy(np.stack(poses))
        return {
            "pictures": images[:, :views],
            "poses": vectors[:, :views],
            "targets": images[:, views:],
            "queries": vectors[:, views:],
        }
