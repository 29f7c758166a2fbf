"""Top views of files: a picture gives a picture, a folder a folder, and a video a video."""

import json
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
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

    def _drawn(self, source: Path) -> tuple[Array, TopView]:
        picture = read_picture(source)
        with blaming(source):
            return picture, self.eye.follow([picture], exif_focal_px(source))(picture)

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
        faults: list[str] = []
        if self.sequence:
            self._in_sequence(self._follow(source), pictures, targets, faults)
        else:
            self._each_alone(pictures, targets, faults)
        if len(faults) == len(pictures):
            raise InputError(faults[0])
        print(f"{out}: {len(pictures) - len(faults)} pictures")
        return faults

    def _each_alone(self, pictures: list[Path], targets: list[Path], faults: list[str]) -> None:
        with in_parallel(self._drawn, pictures) as futures:
            for future, target in tracked(zip(futures, targets, strict=True), "pictures", len(pictures)):
                with _collected(faults):
                    self._write(*future.result(), target)

    def _in_sequence(self, stream: Stream, pictures: list[Path], targets: list[Path], faults: list[str]) -> None:
        def readable() -> Iterator[tuple[Path, Array]]:
            for path, target in zip(pictures, targets, strict=True):
                with _collected(faults):
                    frame = read_picture(path)
                    with blaming(path):
                        stream.check(frame)
                    yield target, frame

        with _views(stream, readable()) as views:
            for target, frame, view in tracked(views, "pictures", len(pictures)):
                with _collected(faults):
                    self._write(frame, view, target)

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
            views = stack.enter_context(_views(stream, reader))
            for time_s, frame, view in tracked(views, "frames", reader.frame_count):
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


@contextmanager
def _views[T](stream: Stream, frames: Iterable[tuple[T, Array]]) -> Iterator[Iterator[tuple[T, Array, TopView]]]:
    """Give each tag and frame its view, while later frames are read and begun."""
    waiting = deque[tuple[T, Array]]()  # itertools.tee would keep dozens of used frames

    def noted(tagged: tuple[T, Array]) -> Array:
        waiting.append(tagged)
        return tagged[1]

    with read_ahead(frames) as ahead, stream.over(map(noted, ahead)) as views:
        yield ((*waiting.popleft(), view) for view in views)


@contextmanager
def _collected(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults.append(str(error))
