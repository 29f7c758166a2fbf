"""`viewsmith novel` with its default model, from posed and bare pictures."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from sweep_capture import TARGET, photo, posed, psnr

from viewsmith import Lens, read_capture
from viewsmith.files.captures import write_transforms
from viewsmith.files.models import read_model
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.files.video import VideoReader, VideoWriter
from viewsmith.novel import posing

LARGE = [posed(x, 0.2 * x * x, Lens.from_fov(400, 300, 55)) for x in (-0.9, -0.3, 0.3, 0.9)]
SMALL_ORBIT = "--orbit", 2, "--width", 64, "--fast"


def write_capture(folder):
    named = [(f"{n}.png", posed(x, 0.3 * (-1) ** n)) for n, x in enumerate((-0.5, 0, 0.5))]
    for name, camera in named:
        write_picture(folder / name, photo(camera).picture)
    write_transforms(folder / "transforms.json", named)
    return folder


def assert_true_shape(capture):
    found, true = (np.array([each.position for each in some]) for some in ([v.camera for v in capture.views], LARGE))
    gaps = [np.linalg.norm(places[1:] - places[0], axis=1) for places in (found, true)]
    assert gaps[0] / gaps[0][-1] == pytest.approx(gaps[1] / gaps[1][-1], abs=0.03)


def test_layers_give_depth_and_what_was_seen(command, tmp_path):
    write_transforms(tmp_path / "at.json", [("new.png", TARGET)])
    capture, out = write_capture(tmp_path / "in"), tmp_path / "out"
    assert command("novel", capture, "--at", tmp_path / "at.json", "-o", out, "--layers").status == 0
    assert {path.name for path in out.iterdir()} == {"new.png", "new.depth.png", "new.depth.npy", "new.seen.png"}
    assert psnr(read_picture(out / "new.png"), photo(TARGET).picture) > 26
    assert np.median(abs(np.load(out / "new.depth.npy") / photo(TARGET).depth - 1)) < 0.03
    assert read_picture(out / "new.seen.png").mean() > 220


def test_bare_photos_are_posed_once_and_again_when_they_change(command, tmp_path, monkeypatch):
    photos = tmp_path / "my photos"
    for number, camera in enumerate(LARGE):
        write_picture(photos / f"IMG {number}.png", photo(camera).picture)
    # As a phone saves it: on its side, with a tag that says so.
    sideways = Image.open(photos / "IMG 1.png").transpose(Image.Transpose.ROTATE_90)
    (exif := Image.Exif())[274] = 6
    sideways.save(photos / "IMG 1.JPG", quality=95, exif=exif)
    (photos / "IMG 1.png").unlink()
    write_picture(photos / "wall.png", np.full((300, 400, 3), 200, np.uint8))

    result = command("novel", photos, "-o", tmp_path / "orbit.mp4", *SMALL_ORBIT)
    assert "No pose was found for 'wall.png'" in result.err
    assert_true_shape(read_capture(photos))
    with VideoReader(tmp_path / "orbit.mp4") as reader:
        assert [frame.std() > 20 for _, frame in reader] == [True, True]

    assert "would be taken for photos" in command("novel", photos, "-o", photos).err
    poses, posings = {view.name: view.camera for view in read_capture(photos).views}, []
    moved, first = shutil.move(photos, tmp_path / "moved"), (tmp_path / "moved/transforms.json").read_bytes()
    monkeypatch.setattr(posing, "_reconstruct", lambda *_: posings.append(1) or {moved / n: poses[n] for n in poses})
    assert (command("novel", moved, "-o", tmp_path / "again.mp4", *SMALL_ORBIT).status, posings) == (0, [])
    (moved / "wall.png").unlink()
    assert (command("novel", moved, "-o", tmp_path / "again.mp4", *SMALL_ORBIT).status, posings) == (0, [1])
    assert [path.read_bytes() for path in moved.glob("*.bak")] == [first]


def test_a_video_is_posed_by_its_sharpest_frames(command, tmp_path, monkeypatch):
    monkeypatch.setattr(posing, "MOST_FRAMES", len(LARGE))
    with VideoWriter(tmp_path / "walk.mp4", 10) as video:
        for number, camera in enumerate(LARGE):
            video.write(np.full((300, 400, 3), 90, np.uint8), number / 5)
            video.write(photo(camera).picture, number / 5 + 0.1)
    assert command("novel", tmp_path / "walk.mp4", "-o", tmp_path / "orbit.gif", *SMALL_ORBIT).status == 0
    assert_true_shape(read_capture(tmp_path / "walk.mp4.frames"))


def test_one_photo_gives_a_small_loop(command, tmp_path):
    write_picture(tmp_path / "one.jpg", photo(TARGET).picture)
    result = command("novel", tmp_path / "one.jpg", "-o", tmp_path / "out", "--orbit", 2)
    assert "guesses" in result.err
    first, second = (read_picture(tmp_path / f"out/000{number}.png") for number in range(2))
    assert 10 < psnr(first, second) < 35
    assert first.mean(axis=(0, 1)) == pytest.approx(photo(TARGET).picture.mean(axis=(0, 1)), abs=8)


def test_mistakes_lose_nothing(command, refused, tmp_path):
    capture, out = write_capture(tmp_path / "in"), ("-o", tmp_path / "out.mp4")
    refused("samples need a GQN", "novel", capture, *out, "--samples", 2, "--model", "sweep")
    refused("at most 36,000,000 pixels", "novel", capture, *out, "--width", 9000)
    write_transforms(tmp_path / "at.json", [("a.jpg", TARGET), ("a.png", TARGET)])
    refused(
        "both write a.depth.png", "novel", capture, "--at", tmp_path / "at.json", "-o", tmp_path / "out", "--layers"
    )
    refused("above zero", "novel", capture, *out, "--refine", 0)
    refused("is an input", "novel", capture, "--at", capture / "transforms.json", "-o", capture)
    refused("is a lift model", "novel", capture, *out, "--model", "lift")
    for number in range(2):
        write_picture(tmp_path / "blank" / f"{number}.png", np.full((60, 80, 3), 99, np.uint8))
    result = command("novel", tmp_path / "blank", *out)
    assert (result.status, "no poses were found" in result.err) == (2, True)
    assert sorted(path.name for path in (tmp_path / "blank").iterdir()) == ["0.png", "1.png"]


def test_sweep_trains_and_is_scored_on_a_folder_of_captures(command, tmp_path):
    for name in "ab":
        write_capture(tmp_path / "captures" / name)
    data = "--data", tmp_path / "captures"
    short = "--steps", 2, "--set", "batch_size=2"
    assert command("train", "sweep", "--from", "sweep", "-o", tmp_path / "run", *data, *short).status == 0
    before, after = read_model("sweep").weights, read_model(tmp_path / "run").weights
    assert (before["volume.score.weight"] != after["volume.score.weight"]).any()
    scores = json.loads(command("eval", tmp_path / "run", *data, "--views", 2, "--json").out)["scores"]
    assert scores["model"]["psnr"] > scores["nearest view"]["psnr"] + 3
