import subprocess
import sys
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewsmith.bird.calibration.guess import Guess
from viewsmith.bird.calibration.matching import match
from viewsmith.bird.calibration.overlay import GRID_COLOUR, HORIZON_COLOUR, draw_ground
from viewsmith.bird.calibration.point_table import read_points
from viewsmith.bird.calibration.views import GreyPairs
from viewsmith.cli.main import run
from viewsmith.files.calibrations import read_calibration, write_camera_file
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.warp import Warp

CAMERA = RoadCamera(Lens.from_fov(320, 180, 75), Mount(1.8, 11, 1.5, -3))
TOP_GRID = GroundGrid(1, 21, 6, 0.125)
ANGLES = "--pitch", 11, "--roll", 1.5, "--yaw", -3
GROUND = np.array([(-2, 5), (2, 5), (-3, 15), (3, 12), (0, 8)], float)


@pytest.fixture
def calibrate(capsys):
    def call(*arguments):
        """Return each reported value's origin."""
        assert run(["calibrate", *map(str, arguments)]) == 0, capsys.readouterr().err
        return {line.split()[0]: line.split()[-1] for line in capsys.readouterr().out.splitlines()}

    return call


@pytest.fixture
def refusal(capsys, tmp_path):
    def call(*arguments):
        def files():
            return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

        before = files()
        assert run(["calibrate", *map(str, arguments)]) == 2
        assert files() == before
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return call


def painted_pair(seed, lines_only=False):
    rng, world = np.random.default_rng(seed), GroundGrid(-2, 38, 20, 0.125)
    ground = np.full((world.rows, world.columns), 90, np.uint8)
    for left, top, width, height, level in rng.integers((0, 0, 2, 3, 0), (320, 320, 9, 14, 255), (400, 5)):
        ground[top : top + height, left : left + width] = level
    ground = cv2.GaussianBlur(ground, (0, 0), 0.7) // 2 + rng.integers(0, 8, ground.shape, np.uint8)
    if lines_only:
        ground[:] = ground[0]
    places = world.to_pixels(CAMERA.picture_to_ground(pixel_centres(320, 180)))
    front = Warp(places, ((places > 0) & (places < 320)).all(axis=-1))(ground)
    return front + 40, Warp(world.to_pixels(TOP_GRID.centres()), np.ones((160, 96), bool))(ground)


def write_pairs(folder, count=4, shift=0, lines_only=False):
    for number in range(count):
        front, top = painted_pair(number, lines_only)
        write_picture(folder / f"{number}.jpg", front)
        write_picture(folder / f"{(number + shift) % count}_b.png", top)


def assert_is_camera(found):
    assert found.lens.fx == pytest.approx(CAMERA.lens.fx, rel=0.01)
    assert found.mount.height_m == pytest.approx(1.8, rel=0.01)
    assert astuple(found.mount)[1:] == pytest.approx((11, 1.5, -3), abs=0.1)


@pytest.mark.parametrize("given", [("--fov", 75), ANGLES[2:]])
def test_pairs_give_the_rest_of_the_camera_and_the_placement(tmp_path, calibrate, given):
    write_pairs(tmp_path)
    origins = calibrate("--pairs", tmp_path, "--resolution", 0.125, *given)
    found = read_calibration(tmp_path / "camera.yaml")
    assert_is_camera(found)
    assert astuple(found.top_view) == pytest.approx((0.125, 48, 168), abs=0.4)
    assert (origins["height_m"], origins["resolution_m"]) == ("estimated", "given")
    assert read_picture(tmp_path / "camera.check.png").shape == (180, 320, 3)


@pytest.mark.parametrize(
    ("scale", "height_m", "origins"),
    [
        ((), 1.4, ("assumed", "estimated")),
        (("--height", 3.6), 3.6, ("given", "estimated")),
        (("--height", 3.6, "--resolution", 0.25), 3.6, ("given", "given")),
    ],
)
def test_pairs_hold_what_is_given_and_say_where_the_scale_came_from(tmp_path, calibrate, scale, height_m, origins):
    write_pairs(tmp_path, 2)
    write_camera_file(tmp_path / "lens.yaml", CAMERA.lens)
    said = calibrate("--pairs", tmp_path, "--camera", tmp_path / "lens.yaml", *ANGLES, *scale)
    found = read_calibration(tmp_path / "camera.yaml")
    assert found.lens == CAMERA.lens and astuple(found.mount) == pytest.approx((height_m, 11, 1.5, -3))
    assert found.top_view.resolution_m == pytest.approx(0.125 * height_m / 1.8, rel=0.01)
    assert (said["height_m"], said["resolution_m"], said["pitch_deg"]) == (*origins, "given")


def test_pooled_matches_correct_a_rough_camera():
    pairs = GreyPairs(*(np.float32(views) for views in zip(*map(painted_pair, range(4)), strict=True)))
    rough = Guess(CAMERA.lens, CAMERA.lens.fx, 14.4, 11.3, 1.5, -3, 51, 164)
    found, inliers = match(pairs, rough, ["pitch_deg", "column", "row"])
    assert inliers > 30 and (found.column, found.row) == pytest.approx((48, 168), abs=1)


@pytest.mark.parametrize("fault", [{"shift": 1}, {"shift": 1, "count": 2}, {"lines_only": True}])
def test_pairs_that_fix_no_camera_are_refused(tmp_path, refusal, fault):
    write_pairs(tmp_path, **fault)
    assert "no one camera fits" in refusal("--pairs", tmp_path, "--fov", 75, *ANGLES)


def test_blank_pairs_are_refused(tmp_path, refusal):
    for name in "1.png", "1_b.png":
        write_picture(tmp_path / name, np.zeros((64, 64), np.uint8))
    assert "no one camera fits" in refusal("--pairs", tmp_path, *ANGLES)


def write_boards(folder, lens, tilt=1.0):
    board = np.pad(np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.ones((20, 20))), 30, constant_values=1)
    rays = lens.pixel_rays()
    for number, (x, y) in enumerate([(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1)]):
        turn = Rotation.from_rotvec(np.array([-0.4 * y, 0.5 * x, 0.1 * x]) * tilt).as_matrix()
        origin, local = turn.T @ [-4 * x, -2.5 * y, -11], rays @ turn
        places = (origin[:2] - origin[2] * local[..., :2] / local[..., 2:]) * 20 + (130, 100)
        seen = (local[..., 2] > 0) & ((places > 0) & (places < (260, 200))).all(axis=-1)
        picture = cv2.GaussianBlur(Warp(places, seen)((30 + 200 * board).astype(np.uint8)), (0, 0), 0.7)
        write_picture(folder / f"{number}.png", np.pad(picture, (0, int(number == 1))))


@pytest.mark.parametrize(("model", "distortion"), [("radtan", (-0.2, 0.05)), ("fisheye", (0.03,)), ("pinhole", ())])
def test_chessboards_give_the_lens(tmp_path, calibrate, model, distortion):
    lens = Lens(400, 300, 220, 222, 204, 147, model, distortion)
    write_boards(tmp_path, lens)
    mount = ("--height", 1.2, "--pitch", 4) if model == "pinhole" else ()
    calibrate("--chessboard", tmp_path, "-o", tmp_path / "lens.yaml", "--lens", model, *mount)
    found, pixels = read_calibration(tmp_path / "lens.yaml"), [(90, 70), (200, 150), (320, 220)]
    assert found.lens.model == model and found.mount == (Mount(1.2, 4) if mount else None)
    assert found.lens.project(lens.rays(pixels))[0] == pytest.approx(np.array(pixels), abs=1)


def test_chessboards_that_fix_no_lens_are_refused(tmp_path, refusal):
    write_boards(tmp_path, Lens.from_focal(400, 300, 220), tilt=0)
    arguments = "--chessboard", tmp_path, "-o", tmp_path / "lens.yaml"
    assert "from several angles" in refusal(*arguments)
    write_boards(tmp_path, Lens.from_focal(400, 300, 220))
    for path in tmp_path.iterdir():
        path.write_bytes((tmp_path / "2.png").read_bytes())
    assert "face the same way" in refusal(*arguments)
    assert "inner corners, not squares" in refusal(*arguments, "--board", 10, 7)


def point_arguments(folder, ground, camera=CAMERA, measured=None):
    pixels, seen = camera.ground_to_picture(ground)
    assert seen.all()
    np.savetxt(
        folder / "points.csv",
        np.hstack([pixels - 0.5, ground if measured is None else measured]),
        delimiter=",",
    )
    write_picture(folder / "road.png", np.zeros((180, 320, 3), np.uint8))
    return folder / "road.png", "--points", folder / "points.csv", "-o", folder / "camera.yaml"


@pytest.mark.parametrize(
    ("mount", "fov_deg"), [(CAMERA.mount, 75), (Mount(0.18, 25, -4, 10), 110), (Mount(6, 40, 3, 130), 40)]
)
def test_four_points_give_the_camera(tmp_path, calibrate, mount, fov_deg):
    camera = RoadCamera(Lens.from_fov(320, 180, fov_deg), mount)
    ground = camera.picture_to_ground([(30, 170), (290, 165), (110, 75), (220, 80)])
    assert calibrate(*point_arguments(tmp_path, ground, camera))["focal_px"] == "estimated"
    found = read_calibration(tmp_path / "camera.yaml")
    assert (found.lens.fov_deg, *astuple(found.mount)) == pytest.approx((fov_deg, *astuple(mount)), abs=1e-3)


def test_points_are_seen_through_a_given_lens(tmp_path, calibrate):
    camera = RoadCamera(Lens(320, 180, 110, 112, 165, 88, "fisheye", (0.05, 0, 0, 0)), CAMERA.mount)
    write_camera_file(tmp_path / "lens.yaml", camera.lens)
    calibrate(*point_arguments(tmp_path, GROUND, camera), "--camera", tmp_path / "lens.yaml")
    found = read_calibration(tmp_path / "camera.yaml")
    assert found.lens == camera.lens and astuple(found.mount) == pytest.approx(astuple(camera.mount), abs=1e-3)


@pytest.mark.parametrize(
    ("ground", "measured", "message"),
    [
        (GROUND[[0, 1, 2, 2]], None, "3 different points"),
        (GROUND / 20 + (0, 8), None, "clustered"),
        ([(1, 4), (1, 6), (1, 9), (1, 15)], None, "in a line"),
        (GROUND, GROUND * (-1, 1), "misses its points"),
        (GROUND, GROUND + np.eye(5)[4, :, None], "line 5"),
    ],
)
def test_poor_points_are_refused(tmp_path, refusal, ground, measured, message):
    assert message in refusal(*point_arguments(tmp_path, ground, measured=measured))


def test_looking_straight_down_leaves_the_focal_length_open(tmp_path, refusal):
    camera = RoadCamera(CAMERA.lens, Mount(2, 89))
    assert "give --fov" in refusal(*point_arguments(tmp_path, (GROUND - (0, 10)) / 8, camera))


@pytest.mark.parametrize(
    "text",
    [
        "10 20  -1.5 4\n",
        "# measured\n\n10, 20, -1.5, 4",
        "\ufeffCar park\r\ncolumn;row;right_m;ahead_m\r\n10;20;-1,5;4\r\n;;;\r\n",
        'name,ahead_m,right_m,Row,Column\n"cone, red",4,-1.5,20,10\n',
    ],
)
def test_point_files_as_people_save_them(tmp_path, text):
    (tmp_path / "points").write_bytes(text.encode())
    pixels, ground, _ = read_points(tmp_path / "points")
    assert (pixels.tolist(), ground.tolist()) == ([[10.5, 20.5]], [[-1.5, 4]])


@pytest.mark.parametrize("row", ["1,2,3", "1,2,3,4,5", "1,2,nan,4", "999,20,0,30"])
def test_a_bad_row_is_named(tmp_path, refusal, row):
    arguments = point_arguments(tmp_path, GROUND)
    with (tmp_path / "points.csv").open("a") as file:
        file.write(row)
    assert "line 6" in refusal(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give one of"),
        ("--pairs . --chessboard .", "give one of"),
        ("--chessboard .", "with -o"),
        ("--points p.csv -o new.yaml", "needs the picture"),
        ("--chessboard . -o new.yaml --resolution 1", "only with --pairs"),
        ("--chessboard . -o new.yaml --fov 60", "leave out"),
        ("--chessboard . -o new.yaml --height 1", "both --height and --pitch"),
        ("--pairs .", "camera.yaml exists"),
        ("--pairs . --camera camera.yaml -o camera.yaml", "is an input"),
        ("--pairs . -o 0.jpg", "must end in .yaml"),
        ("--pairs . -o new.yaml --resolution 0", "above zero"),
        ("--pairs . -o new.yaml --resolution 12.5 --height 1.8", "in metres"),
    ],
)
def test_mistakes_in_the_command(tmp_path, monkeypatch, refusal, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path, 1)
    write_camera_file(tmp_path / "camera.yaml", CAMERA.lens)
    assert message in refusal(*arguments.split())


def test_the_overlay_follows_the_lens():
    camera = RoadCamera(Lens.from_fov(640, 360, 150, "fisheye"), Mount(1.5, 25))
    picture = np.zeros((360, 640, 3), np.uint8)
    drawn = draw_ground(picture, camera, GroundGrid(0, 10, 5))

    def colour_at(ground):
        column, row = camera.ground_to_picture(ground)[0].astype(int)
        return drawn[row, column]

    assert colour_at((1.5, 2)) == pytest.approx(np.array(GRID_COLOUR), abs=110)
    assert colour_at((1e6, 1e6)) == pytest.approx(np.array(HORIZON_COLOUR), abs=110)
    assert not colour_at((1.5, 2.5)).any() and not picture.any()


def test_calibrating_needs_no_torch():
    code = "import sys, viewsmith.bird.calibration.modes; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
