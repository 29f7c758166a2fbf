"""Training shots from real captures: a crop of one picture, to be drawn from the others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.captures import find_capture, read_capture
from viewsmith.files.records import holds_records, open_records
from viewsmith.geometry import Array, Camera
from viewsmith.novel.data import records_at_most, split_folder
from viewsmith.novel.posing import needs_posing, posed
from viewsmith.novel.sources import recorded_views
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.mixture import TARGET, Shot, batch_of
from viewsmith.novel.sweep.network import STRIDE
from viewsmith.novel.sweep.planning import plan_for
from viewsmith.novel.sweep.rig import rig_of
from viewsmith.scenes.seeds import Rng, Split, pick, shuffled_index, stream
from viewsmith.training.recipe import Batch

VIEW = 160
TRAINING_PIXELS = 200_000
KEPT_ALBUMS, ALBUM_BYTES = 3, 120_000_000
"""In each process that loads data."""


def own_shot(rng: Rng, album: Album, count: int, sides: tuple[int, int], pixels: int) -> Shot:
    """`sides` are those of the target's crop and the views', from pictures shrunk to at most `pixels`."""
    if len(album.cameras) < 2:
        raise InputError("learning from a capture takes at least two pictures")
    index = int(rng.integers(len(album.cameras)))
    plan = plan_for(album, album.cameras[index], [n for n in range(len(album.cameras)) if n != index], count)

    def crop(number: int, side: int, centre: Callable[[Camera], Array]) -> tuple[Camera, Array]:
        lens = album.pinhole(number).lens
        scale = max(min(math.sqrt(pixels / (lens.width * lens.height)), 1), side / min(lens.width, lens.height))
        size = round(lens.width * scale), round(lens.height * scale)
        camera = album.pinhole(number, size)
        left, top = (centre(camera) - side / 2).clip(0, np.subtract(size, side)).astype(int).tolist()
        lens = replace(camera.lens, width=side, height=side, cx=camera.lens.cx - left, cy=camera.lens.cy - top)
        return replace(camera, lens=lens), album.picture(number, size)[top : top + side, left : left + side]

    target, truth = crop(index, sides[0], lambda camera: rng.uniform(0, (camera.lens.width, camera.lens.height)))
    ray = target.lens.rays((sides[0] / 2, sides[0] / 2))
    aim = target.position + target.rotation @ ray * plan.usual_depth / ray[2]
    # A capture with too few pictures repeats its last, with no weight, as a batch has one shape.
    spare = count - len(plan.views)
    views = [crop(n, sides[1], lambda camera: camera.project(aim)[0]) for n in plan.views + plan.views[-1:] * spare]
    rig = rig_of(target, [camera for camera, _ in views], plan.depths, np.append(plan.presence, [1e-3] * spare))
    return Shot(rig, np.stack([picture for _, picture in views]), truth, None)


def crop_sides(album: Album) -> tuple[int, int]:
    shortest = max(min(album.cameras[0].lens.width, album.cameras[0].lens.height) // STRIDE * STRIDE, 16)
    return min(TARGET, shortest), min(VIEW, shortest)


@dataclass(frozen=True)
class OwnBatches:
    album: Callable[[int], Album]
    """The capture for a sample's number."""
    seed: int
    sides: tuple[int, int]
    pixels: int = TRAINING_PIXELS

    def batch(self, step: int, samples: Sequence[int]) -> Batch:
        count = pick(stream("sweep steps", self.seed, step), [3, 4, 4, 5])
        draw = partial(own_shot, count=count, sides=self.sides, pixels=self.pixels)
        return batch_of([draw(stream("own shots", self.seed, number), self.album(number)) for number in samples])


class Albums:
    """A capture, a folder of captures, or DeepMind's records, in an endless shuffle."""

    def __init__(self, path: Path, split: Split, seed: int, run: int = 12) -> None:
        """Each capture serves a `run` of numbers, as matching its pictures costs far more than a training step."""
        self.seed, self.run = seed, run
        self.records = open_records(path, split) if path.exists() and holds_records(path) else None
        self.captures = [] if self.records is not None else captures_in(path, split)

    def at_most(self, wanted: int) -> int:
        return min(wanted, len(self.captures)) if self.records is None else records_at_most(self.records, wanted)

    def __call__(self, number: int) -> Album:
        if self.records is None:
            return _album_of(self.captures[shuffled_index(self.seed, number // self.run, len(self.captures))])
        album = Album()
        for view in recorded_views(self.records, self.records.shuffled(self.seed, number)):
            album.add(view.read, view.camera)
        return album


def captures_in(path: Path, split: Split) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() or find_capture(path) or needs_posing(path):
        return [path]
    if not (found := [each for each in sorted(split_folder(path, split, "*/*").glob("*/")) if find_capture(each)]):
        raise InputError(f"{path} holds neither DeepMind's records nor posed captures")
    return found


@lru_cache(maxsize=KEPT_ALBUMS)
def _album_of(path: Path) -> Album:
    capture, album = posed(path) if needs_posing(path) else read_capture(path), Album(ALBUM_BYTES)
    album.points = capture.points
    for view in capture.views:
        album.add(view.read, view.camera)
    return album
