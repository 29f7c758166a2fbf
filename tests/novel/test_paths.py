import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewsmith import Camera, Lens, look_at
from viewsmith.novel.sweep.paths import tour

LENS = Lens.from_fov(64, 48, 60)
RNG = np.random.default_rng(0)


def cameras(places, aims):
    return [
        Camera(LENS, look_at(place, aim))
        for place, aim in zip(places, np.broadcast_to(aims, places.shape), strict=True)
    ]


def ring(angles):
    return np.column_stack([4 * np.cos(angles), 4 * np.sin(angles), 2 + RNG.normal(0, 0.1, len(angles))])


GRID = RNG.permutation([(x, 0, z) for x in np.linspace(-1, 1, 4) for z in (1, 1.5, 2)])
STREET = np.column_stack([np.sin(np.arange(20) / 4), np.arange(20), np.full(20, 1.6)])
CAPTURES = {
    "object": cameras(ring(RNG.permutation(15) * 2 * np.pi / 15), (0, 0, 0)),
    "arc": cameras(ring(RNG.permutation(8) / 4), (0, 0, 0)),
    "facade": cameras(GRID, np.add(GRID, (0, 9, 0))),
    "walk": cameras(STREET, np.add(STREET, (0, 9, 0))),
    "single": cameras(GRID[:1], (0, 9, 1)),
}


def places(name):
    return tour(CAPTURES[name], 5, 40)[:, :3, 3]


def test_an_object_is_circled_at_the_cameras_distance():
    path = tour(CAPTURES["object"], 5, 40)
    assert np.linalg.norm(path[:, :2, 3], axis=1) == pytest.approx(4, abs=0.1)
    assert np.linalg.norm(path[:, :2, 3].mean(axis=0)) < 0.1
    assert np.linalg.norm(np.cross(path[:, :3, 2], path[:, :3, 3]), axis=1).max() < 0.01


def test_an_arc_and_a_walk_are_followed_from_end_to_end():
    bearings = np.arctan2(*places("arc")[:, 1::-1].T)
    assert (np.diff(bearings) > 0).all()
    assert bearings[[0, -1]] == pytest.approx((0, 1.75), abs=0.2)
    walk = places("walk")
    assert walk[[0, -1], 1] == pytest.approx((0, 19), abs=1)
    assert walk[:, 0] == pytest.approx(np.sin(walk[:, 1] / 4), abs=0.1)


def test_a_facade_gets_a_closed_loop_among_the_cameras():
    loop = places("facade")
    assert ((loop >= GRID.min(axis=0) - 0.05) & (loop <= GRID.max(axis=0) + 0.05)).all()
    assert np.ptp(loop[:, 0]) > 1
    assert np.linalg.norm(loop[0] - loop[-1]) < 0.2


@pytest.mark.parametrize("name", CAPTURES)
def test_a_path_moves_with_its_capture(name):
    move = np.eye(4)
    move[:3] = np.column_stack([Rotation.from_rotvec((2, 1, -1)).as_matrix(), (50, -7, 3)])
    moved = [Camera(LENS, move @ camera.world_from_camera) for camera in CAPTURES[name]]
    assert np.allclose(tour(moved, 5, 12), move @ tour(CAPTURES[name], 5, 12), atol=1e-6)
