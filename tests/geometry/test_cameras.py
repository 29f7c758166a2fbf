import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewsmith.errors import InputError
from viewsmith.geometry import Footprint, GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.panorama import Panorama

PINHOLE = Lens.from_fov(1280, 720, 70)
RADTAN = Lens(1280, 720, 1150, 1145, 670, 385, "radtan", (-0.26, 0.05, -0.001, 0.0005, -0.01))
FISHEYE = Lens(960, 640, 302, 320, 497, 331, "fisheye", (-0.04, 0.02, -0.02, 0.008))
lenses = st.sampled_from([PINHOLE, RADTAN, FISHEYE])
shares = st.tuples(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
mounts = st.builds(Mount, st.floats(0.15, 4), st.floats(-10, 90), st.floats(-30, 30), st.floats(-180, 180))


@given(lenses, shares)
def test_a_pixels_ray_projects_back_to_it(lens, share):
    pixel = np.multiply(share, (lens.width, lens.height))
    back, seen = lens.project(lens.rays(pixel))
    assert seen
    assert back == pytest.approx(pixel, abs=0.01)


@given(lenses, mounts, shares)
def test_a_pixels_ground_point_projects_back_to_it(lens, mount, share):
    camera, pixel = RoadCamera(lens, mount), np.multiply(share, (lens.width, lens.height))
    ground = camera.picture_to_ground(pixel)
    if np.isnan(ground).any():
        assert (camera.posed.rotation @ lens.rays(pixel))[2] > -1e-9
    else:
        assert camera.ground_to_picture(ground)[0] == pytest.approx(pixel, abs=0.02)


@pytest.mark.parametrize(("lens", "project"), [(RADTAN, cv2.projectPoints), (FISHEYE, cv2.fisheye.projectPoints)])
def test_distortion_is_opencvs(lens, project):
    points = np.random.default_rng(0).uniform((-0.5, -0.3, 1), (0.5, 0.3, 2), (1, 50, 3))
    matrix = np.array([[lens.fx, 0, lens.cx - 0.5], [0, lens.fy, lens.cy - 0.5], [0, 0, 1]])
    expected = project(points, np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion))[0].reshape(-1, 2)
    assert lens.project(points[0])[0] == pytest.approx(expected + 0.5, abs=1e-6)


def test_points_where_the_distortion_folds_back_are_not_seen():
    pixel, seen = Lens(1280, 720, 1000, 1000, 640, 360, "radtan", (-0.3,)).project([1.7, 0, 1])
    assert not seen, pixel  # the polynomial alone would put it at column 866


def test_signs_of_the_angles():
    def ahead(**angles):
        return RoadCamera(PINHOLE, Mount(1.5, **angles)).ground_to_picture([(0, 1e6), (1e5, 1e6)])[0]

    assert ahead(pitch_deg=5)[0, 1] == pytest.approx(360 - PINHOLE.fy * np.tan(np.radians(5)), abs=0.01)
    assert ahead(yaw_deg=5)[0, 0] == pytest.approx(640 + PINHOLE.fx * np.tan(np.radians(5)), abs=0.01)
    assert ahead(roll_deg=5)[1, 1] < 355  # with the right side down, the horizon rises on the right


@pytest.mark.parametrize("yaw", [30, 120, -170])
def test_pitch_is_taken_after_yaw(yaw):
    centre = RoadCamera(PINHOLE, Mount(0.18, 45, 10, yaw)).picture_to_ground((640, 360))
    assert centre == pytest.approx(0.18 * np.array([-np.sin(np.radians(yaw)), np.cos(np.radians(yaw))]))


def test_resizing_keeps_every_ray():
    assert RADTAN.for_picture(320, 180).rays((80, 45)) == pytest.approx(RADTAN.rays((320, 180)))
    with pytest.raises(InputError, match=r"640×480 .* 1280×720"):
        RADTAN.for_picture(640, 480)


def test_the_default_grid_is_the_papers():
    grid = GroundGrid()
    assert grid.centres().shape == (320, 192, 2)
    assert grid.centres()[0, 0] == pytest.approx((-9.55, 35.95))
    assert grid.to_pixels((9.6, 4)) == pytest.approx((192, 320))


def test_a_footprint_heading_left_has_its_nose_on_the_left():
    assert Footprint(1, 10, 4, 2, 90).corners()[2:].mean(axis=0) == pytest.approx((-1, 10))


@given(shares)
def test_a_panoramas_ray_projects_back(share):
    panorama, pixel = Panorama(640, 256, 320, 300, 90), np.multiply(share, (640, 256))
    assert panorama.project(3 * panorama.rays(pixel)) == pytest.approx(pixel)
