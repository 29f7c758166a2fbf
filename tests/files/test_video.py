from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from files.damage import damaged, seeded
from hypothesis import given
from hypothesis import strategies as st

from viewsmith.errors import InputError
from viewsmith.files.video import VideoReader, VideoWriter

COLOUR = (200, 40, 90)


def noise(index):
    return np.random.default_rng(index).integers(0, 256, (32, 48, 3), np.uint8)


def write(path, times, picture=noise):
    with VideoWriter(path, 25) as writer:
        for index, time_s in enumerate(times):
            writer.write(picture(index), time_s)
    return path


def read(path):
    with VideoReader(path) as reader:
        times, frames = zip(*reader, strict=True)
    return reader, [float(time_s) for time_s in times], np.array(frames, int)


def write_as_others_do(path, picture, pix_fmt="yuv420p", turn_deg=0, first_pts=0, sound_s=0):
    """Twelve frames of H.264 with B-frames."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"x264-params": "bframes=2:b-adapt=0:keyint=4"})
        stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = *picture.shape[:2], pix_fmt
        if turn_deg:
            stream.set_display_rotation(turn_deg)
        if sound_s:
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound_s), np.int16), layout="mono")
            sound.sample_rate, sound.pts = 8000, 0
            container.mux(container.add_stream("pcm_s16le", 8000, layout="mono").encode(sound))
        for index in range(12):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = first_pts + index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm", ".avi", ".gif"])
def test_uneven_timing_colour_and_odd_sizes_survive(tmp_path, suffix):
    times = [0, 0.32, 0.36, 0.4, 0.52]
    path = write(tmp_path / f"a{suffix}", times, lambda _: np.full((31, 47, 3), COLOUR, np.uint8))
    reader, read_times, frames = read(path)
    assert read_times == pytest.approx(times)
    assert frames.shape[1:3] == (reader.height, reader.width) == ((31, 47) if suffix == ".gif" else (32, 48))
    assert abs(frames - COLOUR).max() <= 3
    assert reader.cut_off is None
    with av.open(str(path)) as container:
        assert container.duration / av.time_base == pytest.approx(0.56)


def test_mp4_suits_browsers(tmp_path):
    path = write(tmp_path / "a.mp4", [0], lambda _: np.full((32, 48, 3), (0, 255, 0), np.uint8))
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.colorspace, codec.color_range) == ("h264", "yuv420p", 1, 1)
        luma = next(container.decode(video=0)).to_ndarray()[0, 0]
        assert luma == pytest.approx(16 + 219 * 0.7152, abs=1)  # BT.709's weight for green


def test_a_phones_rotated_10_bit_video_is_upright(tmp_path):
    upright = np.full((48, 32, 3), 60, np.uint8)
    upright[:16] = 180
    reader, _, frames = read(write_as_others_do(tmp_path / "a.mov", np.rot90(upright).copy(), "yuv420p10le", -90))
    assert (reader.width, reader.height, reader.frame_count, reader.rate) == (32, 48, 12, 25)
    assert abs(frames - upright).mean() < 3


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("a.avi", {}, 12),
        ("a.ts", {}, 12),
        ("trimmed.mp4", {"first_pts": -9}, 3),
        ("a.mkv", {"sound_s": 2}, 12),
    ],
)
def test_whole_files_have_even_times_and_raise_no_alarm(tmp_path, name, options, count):
    reader, times, _ = read(write_as_others_do(tmp_path / name, noise(0), **options))
    assert times == pytest.approx(np.arange(count) / 25)
    assert reader.cut_off is None


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_cut_off_video_keeps_its_frames_and_says_where_it_ended(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}", [Fraction(index, 25) for index in range(40)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reader, times, _ = read(path)
    assert 10 < len(times) < 25
    assert reader.cut_off == f"{path} is cut off after {len(times)} frames, at {times[-1]:.2f} s"


def test_a_name_with_colons_is_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read(write(Path("10:30/2026-01-02T10:30:00.mp4"), [0, 1]))[1] == [0, 1]


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("other.mp4"), [0])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match=r"list\.mp4 is no video"):
        VideoReader(Path("list.mp4"))


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4", 25) as writer:
        for index in range(30):
            writer.write(noise(index), index)
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="no frames"):
        write(tmp_path / "a.mp4", [])
    with pytest.raises(InputError, match=r"must end in \.mp4"):
        write(tmp_path / "a.png", [0])
    assert not list(tmp_path.iterdir())


@seeded
@given(st.sampled_from([".mp4", ".mkv", ".avi"]), st.data())
def test_any_bytes(tmp_path, suffix, data):
    if not (good := tmp_path / f"good{suffix}").exists():
        write(good, [0, 0.04, 0.08])
    (path := tmp_path / f"bad{suffix}").write_bytes(data.draw(damaged(good.read_bytes())))
    with suppress(InputError):
        assert (np.diff(read(path)[1]) > 0).all()


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write(tmp_path / "clip.mp4", [0, 0.04])
    content = path.read_bytes()
    assert b"VideoHandler" in content
    path.write_bytes(content.replace(b"VideoHandler", b"Vid\xe9oHandl\xe9r").replace(b"Lavf", b"L\xe0vf"))
    assert len(read(path)[2]) == 2


def test_spaced_frames_are_those_of_the_whole_clip(tmp_path):
    _, times, frames = read(path := write(tmp_path / "clip.mp4", [0, 0.04, 0.1, 0.2, 0.24, 0.5, 0.6]))
    with VideoReader(path) as reader:
        spaced_times, spaced = zip(*reader.every(3), strict=True)
    assert list(map(float, spaced_times)) == times[::3]
    assert (spaced == frames[::3]).all()
