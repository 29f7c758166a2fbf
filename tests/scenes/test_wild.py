"""Hills and curved solids."""

import numpy as np
import pytest

from viewsmith.geometry import Camera, GroundGrid, Lens, Mount, look_at
from viewsmith.scenes.caster import TOP_VIEW_HEIGHT, render, render_top_view
from viewsmith.scenes.scene import Lighting, Scene
from viewsmith.scenes.solids import Material, Shape, solid
from viewsmith.scenes.streets import make_street

HILLY = [street for number in range(5) if (street := make_street("test", number, wild=True)).terrain]


@pytest.mark.parametrize(("shape", "exponent"), [(Shape.PEBBLE, 3), (Shape.CUSHION, 4), (Shape.SOAP, 6)])
def test_rays_stop_on_a_superellipsoid(shape, exponent):
    light = Lighting((0.0, 0.0, 9.0), (1.0,) * 3, (0.3,) * 3, (0.0,) * 3, (0.0,) * 3)
    camera = Camera(Lens.from_fov(48, 48, 50), look_at((3, -4, 2), (0, 0, 0)))
    depth = render(Scene.of([solid(shape, (0, 0, 0), (2, 3, 1), Material((1, 1, 1)))], light), camera).depth
    rays, hit = camera.lens.pixel_rays(), np.isfinite(depth)
    points = (rays / rays[..., 2:])[hit] * depth[hit][:, None] @ camera.rotation.T + camera.position
    assert hit.sum() > 300
    assert (abs(points / (1, 1.5, 0.5)) ** exponent).sum(axis=1) == pytest.approx(1, abs=0.003)


def test_the_ground_lies_where_the_terrain_says_and_the_cameras_lane_is_level():
    assert len(HILLY) >= 3
    for street in HILLY:
        places = [(across, along) for across in (-9, -1.5, 1.5, 7) for along in (5, 12, 19, 34)]
        ground = np.array([street.road.to_world(*place)[:2] for place in places])
        true = np.array([street.terrain.height(place[0], y) for place, (_, y) in zip(places, ground, strict=True)])
        grid = GroundGrid(0, 40, 25, 0.1)
        top, (x, y) = render_top_view(street.scene, grid), grid.to_pixels(ground).astype(int).T
        bare = top.solids[y, x] == 0
        assert np.median(abs(TOP_VIEW_HEIGHT - top.depth[y, x] - true)[bare]) < 0.01
        assert abs(true.reshape(4, 4)[1:3, :3]).max() < 0.08


def test_a_camera_sees_the_same_hills():
    for street in HILLY:
        camera = Camera(Lens.from_fov(160, 80, 70), Mount(1.5, 2).world_from_camera)
        seen, rays = render(street.scene, camera), camera.lens.pixel_rays()
        near = (seen.solids == 0) & (seen.depth < 40)
        x, y, z = ((rays / rays[..., 2:])[near] * seen.depth[near][:, None] @ camera.rotation.T + camera.position).T
        lane = abs(x) < 1
        assert np.median(abs(z - street.terrain.grade(y))[lane]) < 0.03
