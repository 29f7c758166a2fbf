"""Top views of files: a picture gives a picture, a folder a folder, and a video a video."""

import json
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

from viewsmith.bird.display import marked, side_by_side
from viewsmith.bird.pipeline import BirdsEye, Stream
from viewsmith.bird.result import LAYER_COLOURS, TopView
from viewsmith.bird.samples import sample_frames
from viewsmith.errors import InputError
from viewsmith.files.ahead import in_parallel, read_ahead
from viewsmith.files.atomic import filling, spare_inputs, write_bytes
from viewsmith.files.pictures import (
    PICTURE_SUFFIXES,
    check_picture_suffix,
    exif_focal_px,
    list_pictures,
    read_picture,
    write_indexed,
    write_picture,
)
from viewsmith.files.reading import blaming
from viewsmith.files.video import VIDEO_SUFFIXES, VideoReader, VideoWriter, check_video_suffix
from viewsmith.geometry import Array
from viewsmith.progress import note, tracked


@dataclass
class Converter:
    eye: BirdsEye
    layers: bool = False
    mark: bool = False
    beside_source: bool = False
    sequence: bool = False
    _noted_camera: bool = False

    def convert(self, source: Path, out: Path) -> list[str]:
        """Return a line for each part of the input that could not be done."""
        if not source.exists():
            raise InputError(f"{source} does not exist")
        if source.is_dir():
            return self._folder(source, out)
        if source.suffix.lower() in VIDEO_SUFFIXES:
            return self._video(source, out / f"{source.stem}.mp4" if out.is_dir() else out)
        if source.suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"{source} is not named as a picture or a video, such as .jpg, .png or .mp4")
        out = out / f"{source.stem}.png" if out.is_dir() else out
        check_picture_suffix(out)
        self._spare(self._picture_files(out), [source])
        with filling(out.parent) as staging:
            self._write(*self._drawn(source), staging / out.name)
        print(out)
        return []

    def _picture_files(self, out: Path) -> list[Path]:
        return [out, out.with_suffix(".layers.png"), out.with_suffix(".json")] if self.layers else [out]

    def _spare(self, outputs: list[Path], inputs: list[Path]) -> None:
        spare_inputs(outputs, [*inputs, *([Path(self.eye.hints.file)] if self.eye.hints.file else [])])

    def _shown(self, source: Array, view: TopView) -> Array:
        if not self._noted_camera:
            self._noted_camera = True
            for line in view.camera.caveats():
                note(line)
        view = marked(view) if self.mark else view
        return side_by_side(source, view) if self.beside_source else view.picture

    def _drawn(self, source: Path, stream: Stream | None = None) -> tuple[Array, TopView]:
        picture = read_picture(source)
        with blaming(source):
            return picture, (stream or self.eye.follow([picture], exif_focal_px(source)))(picture)

    def _write(self, picture: Array, view: TopView, out: Path) -> None:
        write_picture(out, self._shown(picture, view))
        if self.layers:
            _, layers, facts = self._picture_files(out)
            write_indexed(layers, view.layers, LAYER_COLOURS)
            write_bytes(facts, json.dumps(view.to_json(), indent=1).encode())

    def _folder(self, source: Path, out: Path) -> list[str]:
        if not (pictures := list_pictures(source)):
            raise InputError(f"{source} holds no pictures")
        if out.is_file() or (not out.exists() and out.suffix.lower() in (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES)):
            raise InputError(f"a folder of pictures gives a folder, but {out} is a file's name")
        targets = self._distinct_targets(pictures, out)
        self._spare([path for target in targets for path in self._picture_files(target)], pictures)
        faults = []
        stream = self._follow(source) if self.sequence else None
        with in_parallel(partial(self._drawn, stream=stream), pictures, alone=self.sequence) as futures:
            for future, target in tracked(zip(futures, targets, strict=True), "pictures", len(pictures)):
                try:
                    self._write(*future.result(), target)
                except InputError as error:
                    faults.append(str(error))
        if len(faults) == len(pictures):
            raise InputError(faults[0])
        print(f"{out}: {len(pictures) - len(faults)} pictures")
        return faults

    def _follow(self, source: Path) -> Stream:
        sample = sample_frames(source, self.eye.wants_frames)
        with blaming(source):
            return self.eye.follow(*sample)

    def _distinct_targets(self, pictures: list[Path], out: Path) -> list[Path]:
        """Pictures that share a stem keep their extension in it, as in `a.jpg.png`."""
        stems, taken, targets = Counter(picture.stem.casefold() for picture in pictures), set[str](), []
        for picture in pictures:
            stem = picture.stem if stems[picture.stem.casefold()] == 1 else picture.name
            while taken & (names := {path.name.casefold() for path in self._picture_files(out / f"{stem}.png")}):
                stem += "_"
            taken |= names
            targets.append(out / f"{stem}.png")
        return targets

    def _video(self, source: Path, out: Path) -> list[str]:
        check_video_suffix(out)
        facts, lines, layers = (out.with_suffix(suffix) for suffix in (".json", ".jsonl", ".layers"))
        self._spare([out, facts, lines] if self.layers else [out], [source])
        started, count = time.perf_counter(), 0
        stream = self._follow(source)
        with ExitStack() as stack:
            reader = stack.enter_context(VideoReader(source))
            staging = stack.enter_context(filling(out.parent))
            writer = stack.enter_context(VideoWriter(staging / out.name, reader.rate))
            log = stack.enter_context((staging / lines.name).open("w")) if self.layers else None
            waiting = deque[tuple[Fraction, Array]]()  # itertools.tee would keep dozens of used frames
            views = stack.enter_context(stream.over(_noted(stack.enter_context(read_ahead(reader)), waiting)))
            for view in tracked(views, "frames", reader.frame_count):
                time_s, frame = waiting.popleft()
                writer.write(self._shown(frame, view), time_s)
                if log:
                    write_indexed(staging / layers.name / f"{count:06}.png", view.layers, LAYER_COLOURS)
                    now = view.to_json()
                    line = {"frame": count, "time_s": round(float(time_s), 6)}
                    print(json.dumps(line | {key: now[key] for key in ("camera", "vehicles")}), file=log)
                    if not count:
                        write_bytes(staging / facts.name, json.dumps(now, indent=1).encode())
                count += 1
        for stale in layers.glob("[0-9]" * 6 + ".png") if self.layers else ():
            if int(stale.stem) >= count:  # from a longer video that had this name
                stale.unlink()
        print(f"{out}: {count} frames, {count / (time.perf_counter() - started):.0f} a second")
        return [reader.cut_off] if reader.cut_off else []


def _noted(frames: Iterable[tuple[Fraction, Array]], waiting: deque[tuple[Fraction, Array]]) -> Iterator[Array]:
    for timed in frames:
        waiting.append(timed)
        yield timed[1]
