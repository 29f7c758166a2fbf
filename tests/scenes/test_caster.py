import numpy as np
import pytest

from viewsmith.geometry import Camera, GroundGrid, Lens, look_at
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.scene import Lighting, Scene
from viewsmith.scenes.solids import Material, Shape, block, solid

WHITE, BLACK = Material((1, 1, 1)), (0.0, 0.0, 0.0)
SUN = Lighting((1e6, 0.0, 1e6), (1.0, 1.0, 1.0), BLACK, BLACK, BLACK)
GRID = GroundGrid(-3, 3, 3, 0.02)


@pytest.mark.parametrize(
    ("shape", "cuts", "volume"),
    [
        (Shape.BOX, (), 8),
        (Shape.CYLINDER, (), 2 * np.pi),
        (Shape.CONE, (), 2 * np.pi / 3),
        (Shape.SPHERE, (), np.pi + 2 * np.pi / 3),  # with the space under it
        (Shape.BOX, [((1, 0, 1), -9, 0)], 4),
    ],
)
def test_the_volume_under_each_shape(shape, cuts, volume):
    top = render_top_view(Scene.of([solid(shape, (0, 0, 1), (2, 2, 2), WHITE, cuts=cuts)], SUN), GRID)
    assert (100 - top.depth[top.things == 0]).sum() * 0.02**2 == pytest.approx(volume, rel=0.01)


def test_a_cone_from_the_side_is_a_triangle():
    scene = Scene.of([solid(Shape.CONE, (0, 0, 0), (2, 2, 2), WHITE)], SUN)
    seen = render(scene, Camera(Lens.from_focal(128, 128, 5000), look_at((100, 0, 0), (0, 0, 0)))).things == 0
    assert seen.sum() == pytest.approx(100 * 100 / 2, rel=0.02)
    assert seen[:64].sum() == pytest.approx(seen.sum() / 4, rel=0.05)


def test_a_shadow_falls_away_from_the_sun():
    scene = Scene.of([block((-9, 9), (-9, 9), (-1, 0), WHITE), block((0, 1), (-1, 1), (0, 2), WHITE)], SUN)
    row = render_top_view(scene, GRID).picture[150, :, 0]
    assert GRID.centres()[150, row == 0, 0][[0, -1]] == pytest.approx((-2, 0), abs=0.03)
    assert row[0] == pytest.approx(255 / 2**0.5, abs=1)


def test_depth_is_along_the_optical_axis():
    scene = Scene.of([block((-99, 99), (5, 6), (-99, 0), WHITE)], SUN)
    depth = render(scene, Camera(Lens.from_fov(37, 22, 90), look_at((0, 0, 0), (0, 1, 0)))).depth
    assert depth[11:] == pytest.approx(5)
    assert np.isinf(depth[:11]).all()
