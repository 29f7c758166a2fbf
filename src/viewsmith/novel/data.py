"""Scenes of posed 64×64 views, from procedural rooms, DeepMind's records or a folder of captures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch

from viewsmith.errors import InputError
from viewsmith.files.captures import read_capture
from viewsmith.files.records import CONVENTIONS, Records, holds_records, open_records, world_from_camera
from viewsmith.geometry import Array
from viewsmith.nn.device import from_pictures
from viewsmith.novel.gqn.volume import VolumeSettings
from viewsmith.novel.gqn.world import SIZE, World, pose_vectors
from viewsmith.progress import note
from viewsmith.scenes.rooms import FOV_DEG, RoomKind, make_room
from viewsmith.scenes.seeds import Split, shuffled_index, stream
from viewsmith.training.recipe import Batch

WORLD_SAMPLE, PICTURE_SAMPLE = 200, 32
OBJECT_VOLUME = VolumeSettings(low=(-0.55, -0.55, -0.55), high=(0.55, 0.55, 0.55), cells=(24, 24, 24))


@dataclass(frozen=True)
class PosedViews:
    world_from_camera: Array
    pictures: Callable[[Sequence[int]], Array]
    """Reads or renders only the views asked for."""


class Scenes(Protocol):
    world: World
    volume: VolumeSettings | None
    """Bounds that hold every scene, where the cameras are known well enough to use them."""

    def scene(self, seed: int, number: int) -> PosedViews: ...

    def at_most(self, wanted: int) -> int:
        """Return `wanted`, or the number of scenes if there are fewer."""


class RoomScenes:
    """Rendering costs a small part of a training step, so no room is ever seen twice."""

    def __init__(self, kind: RoomKind, split: Split) -> None:
        self.kind, self.split = kind, split
        self.volume: VolumeSettings | None = OBJECT_VOLUME if kind == "shepard-metzler" else VolumeSettings()
        self.world = _world_of(self, kind, FOV_DEG[kind])

    def scene(self, seed: int, number: int) -> PosedViews:
        room = make_room(self.kind, self.split, number, seed=seed)
        poses = np.stack([camera.world_from_camera for camera in room.cameras])
        return PosedViews(poses, lambda views: np.stack([room.picture(view) for view in views]))

    def at_most(self, wanted: int) -> int:
        return wanted


class RecordScenes:
    """Larger frames are shrunk to 64×64."""

    def __init__(self, path: Path, split: Split) -> None:
        self.records = open_records(path, split)
        if self.records.split_note:
            note(self.records.split_note)
        self.set_name = set_name_of(self.records)
        convention = CONVENTIONS[self.set_name]
        bounds = OBJECT_VOLUME if self.set_name.startswith("shepard") else VolumeSettings()
        self.volume = bounds if convention.measured else None
        self.world = _world_of(self, self.set_name, convention.fov_deg)

    def scene(self, seed: int, number: int) -> PosedViews:
        scene = self.records.shuffled(seed, number)
        return PosedViews(world_from_camera(self.set_name, scene.poses), lambda views: _shrunk(scene.pictures(views)))

    def at_most(self, wanted: int) -> int:
        return records_at_most(self.records, wanted)


def records_at_most(records: Records, wanted: int) -> int:
    try:
        records[wanted - 1]  # unlike len, this visits no more shards than it must
    except IndexError:
        return len(records)
    return wanted


class CaptureScenes:
    """A folder of captures, as `viewsmith data rooms` writes: square pictures from one lens, with z up."""

    def __init__(self, folder: Path, split: Split) -> None:
        self.files = sorted(split_folder(folder, split, "*/transforms.json").glob("*/transforms.json"))
        if not self.files:
            raise InputError(f"{folder} holds neither DeepMind's records nor folders with a transforms.json")
        self.fov_deg = round(read_capture(self.files[0]).views[0].camera.lens.fov_deg, 2)
        self.world = _world_of(self, folder.resolve().name, self.fov_deg)
        distance = self.world.highs[0]
        self.volume = VolumeSettings() if distance < 1.5 else OBJECT_VOLUME if distance * self.fov_deg < 75 else None

    def scene(self, seed: int, number: int) -> PosedViews:
        file = self.files[shuffled_index(seed, number, len(self.files))]
        views = read_capture(file).views
        for lens in {view.camera.lens for view in views}:
            if lens.width != lens.height or abs(lens.fov_deg - self.fov_deg) > 0.5:
                raise InputError(f"{file}: a GQN needs square pictures, all {self.fov_deg:g}° wide")
        return PosedViews(
            np.stack([view.camera.world_from_camera for view in views]),
            lambda chosen: _shrunk(views[n].read() for n in chosen),
        )

    def at_most(self, wanted: int) -> int:
        return min(wanted, len(self.files))


def split_folder(folder: Path, split: Split, wanted: str) -> Path:
    """Return the split's folder, or else another in which the pattern `wanted` finds something."""
    homes = (folder / split, folder / "train", folder / "test", folder)
    home = next((home for home in homes if any(home.glob(wanted))), folder / split)
    if home != folder / split:
        note(f"{folder} has no {split} split; using {home}")
    return home


def _shrunk(pictures: Iterable[Array]) -> Array:
    return np.stack([cv2.resize(picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA) for picture in pictures])


def set_name_of(records: Records) -> str:
    if records.set_name is None:
        raise InputError(
            f"cannot tell which set {records.folder} is; name its folder as one of {', '.join(CONVENTIONS)}"
        )
    return records.set_name


def open_scenes(source: Path | RoomKind, split: Split) -> Scenes:
    if not isinstance(source, Path):
        return RoomScenes(source, split)
    return (
        CaptureScenes(source, split) if source.is_dir() and not holds_records(source) else RecordScenes(source, split)
    )


def _world_of(scenes: Scenes, name: str, fov_deg: float) -> World:
    sample = [scenes.scene(0, number) for number in range(scenes.at_most(WORLD_SAMPLE))]
    pictures = np.concatenate([scene.pictures([0]) for scene in sample[:PICTURE_SAMPLE]])
    return World.around(name, fov_deg, np.concatenate([scene.world_from_camera for scene in sample]), pictures)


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
            if (available := len(scene.world_from_camera)) < views + self.queries:
                raise InputError(f"a scene has {available} views, too few for {views} and {self.queries} to query")
            chosen = stream("views", self.seed, number).permutation(available)[: views + self.queries]
            pictures.append(scene.pictures(chosen.tolist()))
            poses.append(pose_vectors(scene.world_from_camera[chosen]))
        images, vectors = from_pictures(np.stack(pictures)), torch.stack(poses)
        return {
            "pictures": images[:, :views],
            "poses": vectors[:, :views],
            "targets": images[:, views:],
            "queries": vectors[:, views:],
        }
