"""New views as files: a folder of pictures, or a video."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.atomic import filling, spare_inputs
from viewsmith.files.pictures import PICTURE_SUFFIXES, write_picture
from viewsmith.files.video import VIDEO_SUFFIXES, VideoWriter, check_video_suffix
from viewsmith.geometry import Array, Camera
from viewsmith.novel.posing import needs_posing
from viewsmith.novel.result import NovelView, heat_map
from viewsmith.novel.scene import Scene
from viewsmith.progress import tracked

ORBIT_RATE = 25
STRONGEST_DISAGREEMENT = 48
"""The spread between samples, in levels of 255, that the map shows brightest."""


@dataclass(frozen=True)
class Wanted:
    samples: int = 0
    layers: bool = False
    fast: bool = False

    def names(self, name: str) -> list[str]:
        """A view's pictures, in the order of `_panels`."""
        tags = ["", *(f".sample{seed + 1}" for seed in range(self.samples)), *[".disagreement"] * (self.samples > 1)]
        stem, suffix = Path(name).stem, Path(name).suffix
        return [f"{stem}{tag}{suffix}" for tag in tags] + [f"{stem}.depth.png", f"{stem}.seen.png"] * self.layers


def check_output(out: Path, source: Path) -> None:
    """Refuse what can be refused before any slow work."""
    spare_inputs([out], [source] if source.is_file() else [])
    if out.suffix.lower() in VIDEO_SUFFIXES:
        check_video_suffix(out)
        return
    if out.resolve() in (source.resolve(), source.resolve() / "images") and needs_posing(out):
        raise InputError(f"new views in {out} would be taken for photos next time; choose another folder")
    if out.suffix.lower() in PICTURE_SUFFIXES and not out.is_dir():
        raise InputError(f"views go to a folder or a video, but {out} is a picture's name")
    if out.is_file():
        raise InputError(f"{out} is a file, where a folder is needed")


def write_views(scene: Scene, named: list[tuple[str, Camera]], out: Path, inputs: list[Path], wanted: Wanted) -> None:
    """Write a video if `out` is named as one, else a folder. A video has each frame's other pictures beside it."""
    cameras = [camera for _, camera in named]
    scene.check(cameras)
    frames = tracked(_panels(scene, cameras, wanted), "views", len(cameras))
    if out.suffix.lower() in VIDEO_SUFFIXES:
        if len({(camera.lens.width, camera.lens.height) for camera in cameras}) > 1:
            raise InputError("those views differ in size, so they cannot make one video; name a folder")
        spare_inputs([out], inputs)
        with VideoWriter(out, ORBIT_RATE) as writer:
            for index, (_, panels) in enumerate(frames):
                writer.write(np.hstack(panels), Fraction(index, ORBIT_RATE))
        return
    names = [each for name, _ in named for each in wanted.names(name)]
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"two views would both write {repeated[0]}; give them names that differ before the extension")
    spare_inputs([out / name for name in names], inputs)
    with filling(out) as staging:
        for (name, _), (view, panels) in zip(named, frames, strict=True):
            for each, panel in zip(wanted.names(name), panels, strict=True):
                write_picture(staging / each, panel)
            if wanted.layers and view.depth is not None:
                np.save(staging / f"{Path(name).stem}.depth.npy", view.depth)


def _panels(scene: Scene, cameras: list[Camera], wanted: Wanted) -> Iterator[tuple[NovelView, list[Array]]]:
    streams, span = [scene.stream(cameras, seed) for seed in range(wanted.samples)], None
    for view, *samples in zip(scene.views(cameras, fast=wanted.fast), *streams, strict=True):
        panels = [view.picture, *samples]
        if len(samples) > 1:
            panels.append(heat_map(np.std(samples, axis=0, ddof=1).mean(axis=-1) / STRONGEST_DISAGREEMENT))
        if wanted.layers:
            if view.seen is None:
                raise InputError("a GQN knows no depth, so --layers needs sweep")
            span = span or view.depth_span()  # one scale for the whole path, or its colours would pump
            panels += [view.depth_picture(span), np.repeat(view.seen[..., None] * np.uint8(255), 3, axis=2)]
        yield view, panels
