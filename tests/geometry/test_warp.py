import numpy as np
import pytest

from viewsmith.bird.views import GroundWarp
from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.warp import Warp

LENS = Lens.from_fov(1280, 720, 70)


def test_the_identity_changes_nothing():
    picture = np.random.default_rng(0).integers(256, size=(21, 33, 3), dtype=np.uint8)
    assert (Warp(pixel_centres(33, 21), np.ones((21, 33), bool))(picture) == picture).all()


def test_fine_stripes_near_the_camera_do_not_alias():
    stripes = np.zeros((720, 1280, 3), np.uint8)
    stripes[:, ::2] = 255
    warp = GroundWarp(RoadCamera(LENS, Mount(1.5, 5)), GroundGrid(4, 7, 1.5))
    assert abs(warp(stripes)[warp.valid] - 127.5).max() < 16


@pytest.mark.parametrize("lens", [LENS, Lens(1280, 720, 400, 400, 650, 350, "fisheye", (-0.04, 0.02))])
def test_filtering_shifts_nothing(lens):
    camera, grid = RoadCamera(lens, Mount(1.5, 8, 3, -4)), GroundGrid(5, 20, 2)
    warp, ramps = GroundWarp(camera, grid), pixel_centres(1280, 720).astype(np.float32)
    assert abs(warp(ramps) - camera.ground_to_picture(grid.centres())[0]).max() < 0.05


@pytest.mark.parametrize(("step", "halvings"), [(3, 0), (5, 1), (9, 2)])
def test_a_large_picture_is_halved_with_no_shift_or_aliasing(step, halvings):
    places = pixel_centres(40, 30) * step + 20.3
    warp, ramps = Warp(places, np.ones((30, 40), bool)), pixel_centres(403, 321).astype(np.float32)
    assert warp.halvings == halvings
    assert abs(warp(ramps) - places).max() < 0.1
    stripes = 127.5 + 127.5 * np.sin(ramps[..., 0] * 2 * np.pi / (1.1 * step))
    assert abs(warp(stripes) - 127.5).max() < 45


def test_the_sky_is_not_painted_behind_the_camera():
    picture = np.full((720, 1280, 3), 100, np.uint8)
    picture[:350] = 255
    top = GroundWarp(RoadCamera(LENS, Mount(1.5)), GroundGrid(-20, 20))(picture)
    assert set(np.unique(top[:200])) == {0, 100}
    assert not top[200:].any()
