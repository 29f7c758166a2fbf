import pickle

import numpy as np
import pytest

from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import collate
from viewsmith.bird.pairs import PairTriples
from viewsmith.errors import InputError
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.pictures import write_picture
from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera, TopViewPlacement
from viewsmith.geometry.lens import pixel_centres

GRID = GroundGrid(4, 20, 4.8, 0.2)
CAMERA = RoadCamera(Lens.from_fov(320, 180, 60), Mount(1.6, 6))
HINTS = CameraHints(fov_deg=60, height_m=1.6, pitch_deg=6)


def paint(ground):
    """A colour that tells the place."""
    right, ahead = np.moveaxis(np.nan_to_num(ground), -1, 0)
    return np.dstack([128 + 20 * right, 10 * ahead, np.full_like(right, 99)]).clip(0, 255).astype(np.uint8)


def write_pair(folder, shown=GRID):
    write_picture(folder / "front/1.png", paint(CAMERA.picture_to_ground(pixel_centres(320, 180))))
    write_picture(folder / "bird/1.png", paint(shown.centres()))
    vehicle = (abs(shown.centres() - (1, 10)) < (1, 2)).all(axis=-1)
    write_picture(folder / "vehicles/1.png", vehicle.astype(np.uint8) * 255)


def worst_error(sample, view):
    return abs(sample[view].astype(int) - paint(GRID.centres()))[sample["in_view"] > 0].max()


@pytest.mark.parametrize("resolution_m", [0.2, 0.05])
def test_top_views_of_the_grids_shape_need_no_placement(tmp_path, resolution_m):
    write_pair(tmp_path, GroundGrid(4, 20, 4.8, resolution_m))
    triples = pickle.loads(pickle.dumps(PairTriples(tmp_path, "train", GRID, HINTS)))
    assert len(triples) == 1
    assert worst_error(triples[0], "bird") <= 1 and worst_error(triples[0], "homography") <= 2
    assert collate([triples[0]])["frontal"].shape == (1, 3, 80, 48)


@pytest.mark.parametrize("lens_file", [False, True])
def test_placed_top_views_keep_the_ground_that_both_show(tmp_path, lens_file):
    shown = GroundGrid(-5, 14, 8, 0.05)
    write_pair(tmp_path, shown)
    write_camera_file(tmp_path / "camera.yaml", CAMERA.lens, CAMERA.mount, TopViewPlacement.of_grid(shown))
    write_camera_file(tmp_path / "other.yaml", CAMERA.lens, CAMERA.mount)
    sample = PairTriples(tmp_path, "train", GRID, CameraHints(tmp_path / "other.yaml") if lens_file else None)[0]
    shared = CAMERA.ground_to_picture(GRID.centres())[1] & (GRID.centres()[..., 1] < 14)
    assert np.array_equal(sample["in_view"] > 0, shared)
    assert np.array_equal(sample["homography"].any(axis=-1), shared)
    assert worst_error(sample, "bird") <= 1
    vehicle = GRID.centres()[sample["vehicles"] > 0]
    assert len(vehicle) == 10 * 20 and vehicle.mean(axis=0) == pytest.approx((1, 10))


def test_options_override_the_folders_camera(tmp_path):
    write_pair(tmp_path)
    write_camera_file(tmp_path / "camera.yaml", CAMERA.lens, Mount(1.6, 9))
    assert worst_error(PairTriples(tmp_path, "train", GRID)[0], "homography") > 20
    assert worst_error(PairTriples(tmp_path, "train", GRID, CameraHints(pitch_deg=6))[0], "homography") <= 2


@pytest.mark.parametrize(
    ("hints", "missing"),
    [
        (None, "--fov and --height and --pitch"),
        (CameraHints(height_m=1.6, pitch_deg=6), "--fov"),
        (CameraHints(fov_deg=60, height_m=1.6), "give --pitch"),
    ],
)
def test_no_camera_is_assumed(tmp_path, hints, missing):
    write_pair(tmp_path)
    with pytest.raises(InputError, match=f"viewsmith calibrate --pairs .*{missing}$"):
        PairTriples(tmp_path, "train", GRID, hints)


def test_top_views_that_miss_the_grid_are_refused(tmp_path):
    write_pair(tmp_path, GroundGrid(0, 10, 5, 0.1))
    with pytest.raises(InputError, match=r"100×100.*48×80"):
        PairTriples(tmp_path, "train", GRID, HINTS)
    write_camera_file(tmp_path / "camera.yaml", CAMERA.lens, CAMERA.mount, TopViewPlacement(0.1, 50, 0))
    with pytest.raises(InputError, match="share none"):
        PairTriples(tmp_path, "train", GRID)


def test_the_authors_folders_need_no_camera(tmp_path):
    for name, level in ("new", 10), ("homo", 20), ("gt", 30):
        write_picture(tmp_path / f"day_car_{name}/1.png", np.full((100, 90, 3), level, np.uint8))
    sample = PairTriples(tmp_path, "train", GRID)[0]
    levels = {name: values.mean() for name, values in sample.items()}
    assert levels == {"frontal": 10, "homography": 20, "bird": 30, "in_view": 255, "vehicles": 0}
    assert {values.shape[:2] for values in sample.values()} == {(80, 48)}
