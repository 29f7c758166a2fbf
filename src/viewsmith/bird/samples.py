"""A few of one camera's frames, to estimate it by."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from viewsmith.errors import InputError
from viewsmith.files.pictures import exif_focal_px, list_pictures, read_picture
from viewsmith.files.reading import blaming
from viewsmith.files.video import VIDEO_SUFFIXES, VideoReader
from viewsmith.geometry import Array

FRAMES, VIDEO_SPACING = 6, 20


class FrameSample(NamedTuple):
    frames: list[Array]
    exif_focal: float | None = None


def sample_frames(source: Path, wants_more: Callable[[Array], bool] = lambda first: True) -> FrameSample:
    """Take them from a video's first seconds, from all through a folder, or from one picture.

    A video is decoded no further than its first frame unless `wants_more` says so of that.
    """
    if source.suffix.lower() in VIDEO_SUFFIXES and not source.is_dir():
        with VideoReader(source) as reader:
            frames = (frame for _, frame in islice(reader.every(VIDEO_SPACING), FRAMES))
            first = next(frames)
            with blaming(source):
                wanted = wants_more(first)
            return FrameSample([first, *frames] if wanted else [first])
    if not source.is_dir():
        return FrameSample([read_picture(source)], exif_focal_px(source))
    return _from_pictures(source, list_pictures(source))


def _from_pictures(folder: Path, paths: Sequence[Path]) -> FrameSample:
    frames, focal = [], None
    spread = paths[:: max(len(paths) // FRAMES, 1)]
    for path in dict.fromkeys([*spread, *paths]):
        with suppress(InputError):  # a damaged picture is named when its own turn comes
            focal = exif_focal_px(path)
            frames.append(read_picture(path))
        if len(frames) == FRAMES:
            break
    if not frames:
        raise InputError(f"{folder} holds no pictures that can be read")
    return FrameSample([frame for frame in frames if frame.shape == frames[0].shape], focal)
