import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from viewsmith import CameraHints
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.files.video import VideoReader, VideoWriter
from viewsmith.geometry import Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres

FLAT = "--model", "flat", "--fov", 60, "--height", 1.3, "--pitch", 4
ROS = """image_width: 642
image_height: 362
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320.5, 0, 500, 180.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.25, 0.05, 0, 0, 0]}
"""


def road(lens=None):
    """Grey ground with a white line 1.5 to 2 m right of the camera."""
    lens = lens or Lens.from_fov(321, 181, 60)
    right = RoadCamera(lens, Mount(1.3, 4)).picture_to_ground(pixel_centres(lens.width, lens.height))[..., 0]
    return np.where((right > 1.5) & (right < 2), 255, 80).astype(np.uint8)[..., None].repeat(3, axis=2)


def assert_line_runs_straight(top):
    for row in 160, 200, 250, 290:
        assert np.flatnonzero(top[row, :, 0] > 170).mean() + 0.5 == pytest.approx(96 + 17.5, abs=0.6)


@pytest.fixture
def picture(tmp_path):
    write_picture(tmp_path / "road.png", road())
    return tmp_path / "road.png"


@pytest.fixture
def clip(tmp_path):
    with VideoWriter(tmp_path / "road.mp4", 25) as writer:
        for time_s in "0", "0.04", "0.2", "0.24", "0.5":
            writer.write(road(Lens.from_fov(320, 180, 60)), Fraction(time_s))
    return tmp_path / "road.mp4"


def test_a_picture_with_its_layers(command, picture, tmp_path):
    assert command("bird", picture, "-o", tmp_path / "top.png", *FLAT, "--layers").status == 0
    top, layers = read_picture(tmp_path / "top.png"), Image.open(tmp_path / "top.layers.png")
    assert_line_runs_straight(top)
    assert layers.mode == "P"
    assert (np.asarray(layers) == top.any(axis=2)).all()
    facts = json.loads((tmp_path / "top.json").read_text())
    assert facts["camera"]["focal_px"] == pytest.approx(278, abs=0.1)
    assert (facts["camera"]["origin"]["pitch_deg"], facts["camera"]["origin"]["yaw_deg"]) == ("given", "assumed")
    assert (facts["grid"]["rows"], facts["vehicles"]) == (320, [])


def test_a_calibration_undistorts_and_is_rescaled(command, tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS)
    write_picture(tmp_path / "road.png", road(Lens(321, 181, 250, 250, 160.5, 90.5, "radtan", (-0.25, 0.05))))
    command(
        "bird",
        tmp_path / "road.png",
        "-o",
        tmp_path / "top.png",
        "--camera",
        tmp_path / "camera.yaml",
        *FLAT[:2],
        *FLAT[4:],
    )
    assert_line_runs_straight(read_picture(tmp_path / "top.png"))


def test_an_angle_that_a_camera_file_leaves_out_is_not_given(tmp_path):
    lens = "lens: {width: 320, height: 180, fx: 300, fy: 300, cx: 160, cy: 90}"
    (tmp_path / "camera.yaml").write_text(f"format_version: 1\n{lens}\nmount: {{height_m: 1.3, roll_deg: 0}}\n")
    origins = CameraHints(tmp_path / "camera.yaml").camera_for(320, 180).origins
    assert [name for name, origin in origins.items() if origin == "given"] == ["focal_px", "height_m", "roll_deg"]


def test_side_by_side_has_the_source_then_the_top_view(command, picture, tmp_path):
    command("bird", picture, "-o", tmp_path / "both.png", *FLAT, "--side-by-side")
    both = read_picture(tmp_path / "both.png")
    assert both.shape == (320, 568 + 192, 3)
    assert both[250, 568 + 113, 0] == 255
    assert (both[160, 568:580] == 255).all()  # the mark at 20 m


@pytest.mark.parametrize("more", [[], ["--sequence"]])
def test_a_folder_keeps_like_stems_apart_and_names_a_damaged_picture(command, tmp_path, more):
    for name in "a.png", "a.JPG", "a.layers.jpg", "0.jpg", "c.png":
        write_picture(tmp_path / "in" / name, road())
    (tmp_path / "in/0.jpg").write_bytes((tmp_path / "in/0.jpg").read_bytes()[:900])
    result = command("bird", tmp_path / "in", "-o", tmp_path / "out", *FLAT, "--layers", *more)
    assert (result.status, "0.jpg is damaged" in result.err) == (1, True)
    assert sorted(path.stem for path in tmp_path.glob("out/*.json")) == ["a.JPG", "a.layers", "a.png", "c"]


@pytest.mark.parametrize("model", ["flat", "bridgegan-small", "lift"])
def test_a_video_keeps_its_frames_and_their_times(command, clip, tmp_path, model):
    assert command("bird", clip, "-o", tmp_path / "top.mp4", "--model", model, *FLAT[2:], "--layers").status == 0
    with VideoReader(tmp_path / "top.mp4") as reader:
        times, frames = zip(*reader, strict=True)
    lines = [json.loads(line) for line in (tmp_path / "top.jsonl").read_text().splitlines()]
    assert list(map(float, times)) == [line["time_s"] for line in lines] == [0, 0.04, 0.2, 0.24, 0.5]
    assert len(list(tmp_path.glob("top.layers/*.png"))) == 5
    assert frames[-1].shape == (320, 192, 3)
    if model == "flat":
        assert_line_runs_straight(frames[-1])


def test_a_cut_off_video_keeps_what_was_decoded(command, clip, tmp_path):
    command("bird", clip, "-o", tmp_path / "top.mp4", *FLAT, "--layers")
    clip.write_bytes(clip.read_bytes()[:-10])
    result = command("bird", clip, "-o", tmp_path / "top.mp4", *FLAT, "--layers")
    assert len(list(tmp_path.glob("top.layers/*"))) == 4
    assert (result.status, "after 4 frames" in result.err, "4 frames" in result.out) == (1, True, True)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("height must be above zero", ["--height", 0]),
        ("finite", ["--pitch", "nan"]),
        ("field of view", ["--fov", 200]),
        ("not both", ["--focal", 500]),
        ("sees none of the ground", ["--pitch", -60]),
        ("must lie beyond", ["--ahead", 30, 10]),
        ("the grid would be", ["--resolution", 0.0001]),
        ("did you mean flat", ["--model", "falt"]),
        ("does not draw top views", ["--model", "gaqn-small"]),
        ("only the grid that it was trained on", ["--model", "bridgegan-small", "--side", 5]),
        ("missing.yaml", ["--camera", "missing.yaml"]),
        ("--height", ["--hieght", 2]),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(refused, picture, clip, tmp_path, words, options):
    refused(words, "bird", picture, "-o", tmp_path / "new/top.png", *FLAT, "--layers", *options)
    refused(words, "bird", clip, "-o", tmp_path / "new/top.mp4", *FLAT, *options)
    refused(words, "bird", tmp_path, "-o", tmp_path / "new", *FLAT, *options)


def test_bad_files_and_names(refused, picture, clip, tmp_path):
    (tmp_path / "top.json").write_text(ROS)
    (tmp_path / "empty.mp4").touch()
    refused("does not exist", "bird", tmp_path / "no.png", "-o", tmp_path / "top.png", *FLAT)
    refused("is no video", "bird", tmp_path / "empty.mp4", "-o", tmp_path / "top.mp4", *FLAT)
    refused("must end in", "bird", clip, "-o", tmp_path / "top.png", *FLAT)
    refused("millimetres", "bird", picture, "-o", tmp_path / "top.png", "--model", "flat", "--focal", 35)
    refused("is an input", "bird", picture, "-o", tmp_path / "new" / ".." / picture.name, *FLAT)
    for source in picture, clip, tmp_path:
        refused("is an input", "bird", source, "-o", source, *FLAT)
    refused("is an input", "bird", picture, "-o", tmp_path / "top.png", "--camera", tmp_path / "top.json", "--layers")


def test_help_and_the_flat_model_do_without_pytorch(picture, tmp_path):
    arguments = list(map(str, ["bird", picture, "-o", tmp_path / "top.png", *FLAT]))
    script = (
        f"import sys; from viewsmith.cli.main import run; run([]); sys.exit(run({arguments}) or 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "Examples" in done.stdout) == (0, True)


def test_a_mistyped_command_suggests_the_right_one(refused):
    refused("did you mean bird", "brid")
