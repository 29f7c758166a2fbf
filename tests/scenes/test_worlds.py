import json

import cv2
import numpy as np
import pytest

from viewsmith.bird.pairs import PairTriples
from viewsmith.bird.views import GroundWarp
from viewsmith.files.captures import read_capture
from viewsmith.files.pictures import read_picture
from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.pool import Pool
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.seeds import shuffled_index
from viewsmith.scenes.streets import Label, make_street

GRID = GroundGrid()


@pytest.mark.parametrize("wild", [False, True])
def test_a_street_depends_only_on_its_split_number_and_seed(wild):
    def top(split="train", number=1, seed=0):
        return render_top_view(make_street(split, number, seed=seed, wild=wild).scene, GRID).picture.tobytes()

    assert top() == top()
    assert len({top(), top(split="test"), top(number=2), top(seed=1)}) == 4


@pytest.mark.parametrize("lens", [Lens.from_fov(640, 360, 60), Lens(640, 480, 300, 300, 320, 240, "fisheye", (-0.03,))])
def test_bare_ground_looks_the_same_from_the_camera_and_from_above(lens):
    camera, grid, errors = RoadCamera(lens, Mount(2, 10, 3, -5)), GroundGrid(4, 12, 3), []
    warp = GroundWarp(camera, grid)
    for number in range(4):
        street = make_street("test", number)
        front, top = render(street.scene, camera.posed), render_top_view(street.scene, grid)
        bare = (warp((front.things == 0).astype(np.float32)) > 0.999) & (top.things == 0)
        errors += list(abs(warp(front.picture).astype(int) - top.picture)[bare])
    assert len(errors) > 5000
    assert np.mean(errors) < 6


def test_footprints_cover_the_vehicles_of_the_top_view():
    overlap = union = 0
    for number in range(8):
        street, boxes = make_street("test", number), np.zeros((320, 192), np.uint8)
        for vehicle in street.vehicles.values():
            cv2.fillConvexPoly(
                boxes, np.round((GRID.to_pixels(vehicle.corners()) - 0.5) * 16).astype(np.int32), 1, shift=4
            )
        drawn = street.labels(render_top_view(street.scene, GRID)) == Label.VEHICLE
        overlap, union = overlap + (drawn & boxes).sum(), union + (drawn | boxes).sum()
    assert overlap / union > 0.8


def test_ring_rooms_have_deepminds_cameras_and_sky():
    room = make_room("ring", "test", 0)
    for camera in room.cameras:
        assert camera.rotation[:, 2] == pytest.approx(-camera.position)
        assert (np.linalg.norm(camera.position), camera.position[2]) == pytest.approx((1, 0))
    assert np.median(room.picture(0)[:8], axis=(0, 1)) == pytest.approx((154, 226, 250), abs=3)


def test_a_pool_gives_the_same_from_its_files_and_mends_a_damaged_one():
    drawn = []

    def draw(number):
        drawn.append(number)
        return {
            "picture": np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8),
            "number": np.array([number]),
        }

    pool = Pool("test", draw)
    first = pool[7]
    assert (pool[7]["picture"] == first["picture"]).all()
    assert drawn.count(7) == 1
    (pool.folder / "7.safetensors").write_bytes(b"cut")
    assert (pool[7]["picture"] == first["picture"]).all()
    assert Pool("test", lambda number: draw(number + 1)).folder != pool.folder


def test_each_epoch_is_another_shuffle():
    first, second = ([shuffled_index(3, place + start, 20) for place in range(20)] for start in (0, 20))
    assert sorted(first) == sorted(second) == list(range(20))
    assert first != second


def test_written_streets_are_a_pair_folder_with_the_truth(command, refused, tmp_path):
    out = tmp_path / "streets"
    assert command("data", "streets", "-o", out, "--train", 1, "--test", 2, "--height", 2, "--pitch", 30).status == 0
    assert len(list(out.glob("test/*/000001.*"))) == 6
    depth_cm = cv2.imread(str(out / "train/depth/000000.png"), cv2.IMREAD_UNCHANGED)
    assert depth_cm[95:97, 224].mean() == pytest.approx(400, abs=1)
    triple = PairTriples(out, "test", GRID)[1]
    assert (triple["bird"] == render_top_view(make_street("test", 1).scene, GRID).picture).all()
    warp = GroundWarp(RoadCamera(Lens.from_fov(448, 192, 70), Mount(2, 30)), GRID)
    assert (triple["homography"] == warp(read_picture(out / "test/front/000001.jpg"))).all()
    assert json.loads(command("eval", "flat", "--data", out, "--lpips", "none", "--json").out)["samples"] == 2
    refused("not empty", "data", "streets", "-o", out)


@pytest.mark.parametrize("kind", ["ring", "free", "shepard-metzler"])
def test_written_rooms_are_captures(command, tmp_path, kind):
    assert command("data", "rooms", "-o", tmp_path, "--kind", kind, "--train", 1, "--views", 3).status == 0
    view, room = read_capture(tmp_path / "train/000000").views[2], make_room(kind, "train", 0, views=3)
    assert (view.read() == room.picture(2)).all()
    assert view.read().std() > 5
    assert view.camera.world_from_camera == pytest.approx(room.cameras[2].world_from_camera)
