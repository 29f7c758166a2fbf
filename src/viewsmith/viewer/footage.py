"""Frames that can be had in any order: pictures by their number, or a clip's by their time."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from viewsmith.errors import InputError
from viewsmith.files.pictures import decode_picture, encode_picture, list_pictures, read_picture
from viewsmith.files.video import VIDEO_SUFFIXES, VideoReader
from viewsmith.geometry import Array

KEPT_BYTES = 600_000_000
PICTURES_A_SECOND = 5


class Timeline(NamedTuple):
    end: float
    step: float
    speed: float
    """How far playing moves in a second."""
    growing: bool = False
    fault: str | None = None


class Frame(NamedTuple):
    picture: Array
    label: str


class Pictures:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths, self._read = paths, lru_cache(maxsize=1)(read_picture)
        self.timeline = Timeline(len(paths) - 1, 1, PICTURES_A_SECOND)

    def frame(self, at: float) -> Frame:
        path = self._paths[min(round(at), len(self._paths) - 1)]
        return Frame(self._read(path), path.name)

    def close(self) -> None:
        self._read.cache_clear()


class Clip:
    """A video is read once, in the background, and kept as JPEGs. A long one keeps every 2nd, 4th ... frame."""

    def __init__(self, path: Path) -> None:
        self._reader, self._closing, self._begun = VideoReader(path), Event(), Event()
        self._kept: list[tuple[float, bytes]] = []
        self._decode = lru_cache(maxsize=1)(decode_picture)
        self.timeline = Timeline(0, float(1 / self._reader.rate), 1, growing=True)
        self._thread = Thread(target=self._read, daemon=True)
        self._thread.start()
        self._begun.wait()
        if not self._kept:
            raise InputError(self.timeline.fault)

    def frame(self, at: float) -> Frame:
        kept = self._kept
        after = bisect_left(kept, at, key=lambda timed: timed[0])
        time_s, jpeg = min(kept[max(after - 1, 0) : after + 1], key=lambda timed: abs(timed[0] - at))
        return Frame(self._decode(jpeg, "a frame"), f"{time_s:.2f} s")

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _read(self) -> None:
        fault = None
        try:
            with self._reader:
                self._keep_frames()
        except InputError as error:
            fault = str(error)
        finally:
            self.timeline = self.timeline._replace(growing=False, fault=fault or self._reader.cut_off)
            self._begun.set()

    def _keep_frames(self) -> None:
        spacing, size = 1, 0
        for number, (time_s, picture) in enumerate(self._reader):
            if self._closing.is_set():
                return
            if number % spacing:
                continue
            self._kept.append((float(time_s), jpeg := encode_picture(picture, ".jpg")))
            if (size := size + len(jpeg)) > KEPT_BYTES:
                self._kept, spacing = self._kept[::2], 2 * spacing
                size = sum(len(jpeg) for _, jpeg in self._kept)
            self.timeline = self.timeline._replace(end=self._kept[-1][0], step=float(spacing / self._reader.rate))
            self._begun.set()


def open_footage(source: Path) -> Pictures | Clip:
    if source.is_dir():
        return Pictures(list_pictures(source))
    return Clip(source) if source.suffix.lower() in VIDEO_SUFFIXES else Pictures([source])
