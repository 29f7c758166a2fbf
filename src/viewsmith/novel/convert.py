"""New views of a capture or a recorded scene, as files."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.atomic import filling, spare_inputs
from viewsmith.files.captures import Capture, View, read_capture
from viewsmith.files.pictures import PICTURE_SUFFIXES, write_picture
from viewsmith.files.records import CONVENTIONS, holds_records, open_records, world_from_camera
from viewsmith.files.video import VIDEO_SUFFIXES, VideoWriter
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.novel.data import set_name_of
from viewsmith.novel.scene import Scene
from viewsmith.progress import note, tracked

ORBIT_RATE = 25
STRONGEST_DISAGREEMENT = 48
"""The spread between samples, in levels of 255, that the map shows brightest."""


def load_views(scene: Scene, source: Path, number: int = 0, limit: int | None = None) -> Capture:
    """Add the first `limit` views of a capture, or of the scene with this number in DeepMind's records."""
    if source.exists() and holds_records(source):
        capture, pictures = _recorded(source, number)
    elif number:
        raise InputError(f"--scene chooses among records, but {source} is one capture")
    else:
        capture = read_capture(source)
        pictures = (view.read() for view in capture.views)
    scene.check([view.camera for view in capture.views[:limit]])
    for view, picture in zip(capture.views[:limit], pictures, strict=False):
        scene.add(picture, view.camera)
    for line in capture.notes:
        note(line)
    return capture


def _recorded(source: Path, number: int) -> tuple[Capture, Iterator[Array]]:
    records = open_records(source, "test")
    try:
        recorded, name = records[number], set_name_of(records)
    except IndexError:
        raise InputError(f"{source} has {len(records)} scenes, numbered from 0") from None
    pictures = recorded.pictures()
    lens = Lens.from_fov(pictures.shape[2], pictures.shape[1], CONVENTIONS[name].fov_deg)
    poses = world_from_camera(name, recorded.poses)
    return Capture([View(f"{index}.png", Camera(lens, pose), source) for index, pose in enumerate(poses)]), iter(
        pictures
    )


def write_views(scene: Scene, named: list[tuple[str, Camera]], out: Path, inputs: list[Path], samples: int = 0) -> None:
    """Write a video if `out` is named as one, else a folder. A video has each frame's samples beside it."""
    cameras = [camera for _, camera in named]
    scene.check(cameras)
    streams = [scene.stream(cameras, seed) for seed in (None, *range(samples))]
    frames = tracked(
        ([*views, *_disagreement(views[1:])] for views in zip(*streams, strict=True)), "views", len(cameras)
    )
    if out.suffix.lower() in VIDEO_SUFFIXES:
        if len({(camera.lens.width, camera.lens.height) for camera in cameras}) > 1:
            raise InputError("those views differ in size, so they cannot make one video; name a folder")
        spare_inputs([out], inputs)
        with VideoWriter(out, ORBIT_RATE) as writer:
            for index, views in enumerate(frames):
                writer.write(np.hstack(views), Fraction(index, ORBIT_RATE))
        return
    if out.suffix.lower() in PICTURE_SUFFIXES and not out.is_dir():
        raise InputError(f"views go to a folder or a video, but {out} is a picture's name")
    tags = ["", *(f".sample{seed + 1}" for seed in range(samples)), *[".disagreement"] * (samples > 1)]
    names = [[f"{Path(name).stem}{tag}{Path(name).suffix}" for tag in tags] for name, _ in named]
    spare_inputs([out / name for group in names for name in group], inputs)
    with filling(out) as staging:
        for group, views in zip(names, frames, strict=True):
            for name, view in zip(group, views, strict=True):
                write_picture(staging / name, view)


def _disagreement(samples: tuple[Array, ...]) -> list[Array]:
    if len(samples) < 2:
        return []
    spread = np.std(samples, axis=0, ddof=1).mean(axis=-1) / STRONGEST_DISAGREEMENT
    return [cv2.applyColorMap((spread.clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1].copy()]
