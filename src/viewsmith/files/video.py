"""Video, one upright RGB frame at a time, each with its own time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, Self, cast

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from viewsmith.errors import InputError
from viewsmith.files.atomic import replacing
from viewsmith.files.pictures import check_picture_size
from viewsmith.files.reading import blaming
from viewsmith.geometry import Array

# Playlists are left out: they would make FFmpeg open other files and addresses.
DEMUXERS = "mov,matroska,avi,gif,mpegts,mpeg"
FASTEST_PLAUSIBLE_RATE = 480
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
BT709 = 1


@dataclass(frozen=True)
class _Encoding:
    container: str
    codec: str = "libx264"
    # Without B-frames, each packet's duration is its frame's, so uneven timing survives.
    options: dict[str, str] = field(default_factory=lambda: {"crf": "19", "preset": "superfast", "bf": "0"})
    tick_s: Fraction | None = Fraction(1, 90_000)
    """None where the container counts time in frames."""


_ENCODINGS = {
    ".mp4": _Encoding("mp4"),
    ".m4v": _Encoding("mp4"),
    ".mov": _Encoding("mov"),
    ".mkv": _Encoding("matroska", tick_s=Fraction(1, 1000)),
    ".avi": _Encoding("avi", tick_s=None),
    ".webm": _Encoding(
        "webm",
        "libvpx-vp9",
        {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"},
        Fraction(1, 1000),
    ),
    ".gif": _Encoding("gif", "gif", {}, Fraction(1, 100)),
}
VIDEO_SUFFIXES = (*_ENCODINGS, ".ts", ".mts", ".mpg", ".mpeg")


def check_video_suffix(path: Path) -> None:
    if path.suffix.lower() not in _ENCODINGS:
        raise InputError(f"{path}: a video's name must end in {', '.join(_ENCODINGS)}")


class VideoReader:
    """Iterate once for (seconds since the first frame, picture); then see whether it was `cut_off`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_off: str | None = None
        self._fault: str | None = None
        with ExitStack() as stack, blaming(path, av.FFmpegError, fault="is damaged or is no video"):
            # Given a name, FFmpeg would take the part before a colon for a protocol.
            file = stack.enter_context(path.open("rb"))
            options = {"format_whitelist": DEMUXERS}
            try:
                self._container = av.open(file, "r", container_options=options)
            except (av.FFmpegError, OSError) as error:
                raise InputError(f"{path} is no video, or lacks its header or index") from error
            stack.enter_context(self._container)
            stream = self._container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                raise InputError(f"{path} holds no video that can be decoded")
            check_picture_size(stream.cctx.width, stream.cctx.height)
            stream.cctx.thread_type = "AUTO"
            self._stream, self._is_avi = stream, self._container.format.name == "avi"
            self._frames = self._decode()
            if (first := next(self._frames, None)) is None:
                raise InputError(f"{path} has no frame that can be decoded")
            self._first, self._resources = first, stack.pop_all()
        self._turn_deg = round(first.rotation / 90) % 4 * 90
        self.width, self.height = (first.height, first.width) if self._turn_deg % 180 else (first.width, first.height)
        self.frame_count: int | None = stream.frames or None
        rates = (stream.guessed_rate, stream.average_rate, 25)
        rate = next(rate for rate in rates if rate and rate <= FASTEST_PLAUSIBLE_RATE)
        self.rate = Fraction(rate.numerator, rate.denominator)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def __iter__(self) -> Iterator[tuple[Fraction, Array]]:
        return self.every(1)

    def every(self, spacing: int) -> Iterator[tuple[Fraction, Array]]:
        """Iterate over frames this far apart. Those between are decoded, but not turned into RGB."""
        reformatter, start_s = VideoReformatter(), self._stamp_s(self._first) or 0
        time_s, count = -1 / self.rate, 0
        for count, frame in enumerate(chain([self._first], self._frames), 1):
            stamp_s = self._stamp_s(frame)
            if stamp_s is None or stamp_s <= start_s + time_s:
                stamp_s = start_s + time_s + 1 / self.rate
            time_s = stamp_s - start_s
            if (count - 1) % spacing:
                continue
            with blaming(self.path, av.FFmpegError):
                # More threads would only take turns with the decoder's.
                rgb = reformatter.reformat(
                    frame, self._first.width, self._first.height, "rgb24", threads=1
                ).to_ndarray()
            yield (
                time_s,
                cv2.rotate(rgb, TURNS[self._turn_deg]) if self._turn_deg else np.ascontiguousarray(rgb),
            )
        if self._fault:
            self.cut_off = f"{self.path} is {self._fault} after {count} frames, at {float(time_s):.2f} s"

    def _stamp_s(self, frame: av.VideoFrame) -> Fraction | None:
        # AVI stores no presentation times, and FFmpeg's guesses go wrong around B-frames and gaps.
        ticks = frame.dts if self._is_avi else frame.pts
        return None if ticks is None or not self._stream.time_base else ticks * self._stream.time_base

    def _decode(self) -> Iterator[av.VideoFrame]:
        packets, end_s = 0, Fraction(0)
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                is_ours = packet.stream_index == self._stream.index
                # Without a frame count there is only the whole file's length, which sound may set.
                if (is_ours or not self._stream.frames) and packet.time_base:
                    ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    end_s = max(end_s, ticks * packet.time_base)
                if is_ours and packet.is_corrupt:
                    self._fault = "cut off"
                    break
                if is_ours:
                    packets += 1
                    yield from self._stream.decode(packet)
        except av.FFmpegError, OSError, IndexError:  # IndexError: a stream that the header did not list
            self._fault = "damaged"
        with suppress(av.FFmpegError):
            yield from self._stream.decode(None)
        if not self._fault and self._ended_early(packets, end_s):
            self._fault = "cut off"

    def _ended_early(self, packets: int, end_s: Fraction) -> bool:
        stream = self._stream
        if not stream.frames or not stream.time_base:
            return end_s + Fraction(1, 4) < Fraction(self._container.duration or 0, av.time_base)
        # A whole file also lacks packets if it was trimmed by an edit list, or is an AVI with dropped frames.
        ticks = stream.frames if self._is_avi else (stream.start_time or 0) + (stream.duration or 0)
        return packets < stream.frames and end_s < ticks * stream.time_base


class VideoWriter:
    """The file appears when the block ends well. Its last frame lasts 1 / `rate` seconds."""

    def __init__(self, path: Path, rate: Fraction | float) -> None:
        check_video_suffix(path)
        if not 0 < rate <= FASTEST_PLAUSIBLE_RATE:
            raise InputError(f"the frame rate must be above 0 and at most {FASTEST_PLAUSIBLE_RATE}, not {rate}")
        self.path, self.rate = path, Fraction(rate).limit_denominator(1001)
        self._encoding = _ENCODINGS[path.suffix.lower()]
        self._tick_s = self._encoding.tick_s or 1 / self.rate
        self._stream: av.VideoStream | None = None
        self._reformatter = VideoReformatter()
        self._last_tick = -1

    def __enter__(self) -> Self:
        self._output = self._open()
        self._container = self._output.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._output.__exit__(*exception)

    def write(self, picture: Array, time_s: Fraction | float) -> None:
        frame = _indexed_frame(picture) if self._encoding.codec == "gif" else self._yuv_frame(picture)
        self._stream = stream = self._stream or self._add_stream(frame)
        assert (frame.width, frame.height) == (stream.cctx.width, stream.cctx.height), "a video has one size"
        frame.pts = self._last_tick = max(round(time_s / self._tick_s), self._last_tick + 1)
        frame.time_base = self._tick_s
        self._encode(stream, frame)

    @contextmanager
    def _open(self) -> Iterator[OutputContainer]:
        name = self._encoding.container
        options = {"movflags": "+faststart"} if name in ("mp4", "mov") else {}
        with replacing(self.path) as partial:
            try:
                # An absolute path cannot be taken for a protocol.
                with av.open(str(partial.absolute()), "w", name, container_options=options) as container:
                    yield container
                    if self._stream is None:
                        raise InputError(f"cannot write {self.path}: there are no frames")
                    self._encode(self._stream, None)
            except av.FFmpegError as error:
                raise InputError(f"cannot write {self.path}: {error.strerror}") from error

    def _add_stream(self, frame: av.VideoFrame) -> av.VideoStream:
        encoding = self._encoding
        stream = cast(av.VideoStream, self._container.add_stream(encoding.codec, self.rate, dict(encoding.options)))
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, frame.format.name
        stream.time_base = codec.time_base = self._tick_s
        codec.thread_type = "AUTO"
        if encoding.codec != "gif":
            codec.colorspace = codec.color_primaries = codec.color_trc = BT709
            codec.color_range = ColorRange.MPEG
        return stream

    def _yuv_frame(self, picture: Array) -> av.VideoFrame:
        height, width = picture.shape[:2]
        even = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        return self._reformatter.reformat(
            av.VideoFrame.from_ndarray(cast(Array, even), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = max(1, round(1 / self.rate / self._tick_s))
            self._container.mux(packet)


def _indexed_frame(picture: Array) -> av.VideoFrame:
    """Give each frame its own palette: FFmpeg's fixed one has only four levels of blue."""
    indexed = Image.fromarray(picture).quantize(256, Image.Quantize.MEDIANCUT)
    colours = np.reshape(indexed.getpalette() or [], (-1, 3))
    argb = np.full((256, 4), 255, np.uint8)
    argb[: len(colours), 1:] = colours
    return av.VideoFrame.from_ndarray(cast(Array, (np.asarray(indexed), argb)), "pal8")
