"""The shipped `sweep`, on scenes that it never saw."""

import json
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sweep_capture import LENS, MIDDLE, TARGET, photo, posed, psnr

from viewsmith import Camera, InputError, Lens, Scene, look_at
from viewsmith.files.captures import Capture, View
from viewsmith.novel.sweep import inference
from viewsmith.novel.sweep.network import Sweep

CAMERAS = [posed(x, z) for x, z in [(-0.5, 0), (0.4, 0.2), (0, -0.4), (-0.1, 0.5), (0.9, -0.1)]]


def scene_of(cameras=CAMERAS, move=lambda camera: camera):
    scene = Scene()
    for camera in cameras:
        scene.add(photo(camera).picture, move(camera))
    return scene


@cache
def usual():
    return scene_of().view(TARGET)


def test_a_new_view_has_the_true_picture_and_depth():
    view, truth = usual(), photo(TARGET)
    assert psnr(view.picture, truth.picture) > max(psnr(photo(each).picture, truth.picture) for each in CAMERAS) + 7
    assert np.median(abs(view.depth / truth.depth - 1)) < 0.03
    assert view.seen.mean() > 0.9
    assert view._repr_png_().startswith(b"\x89PNG")


def test_it_beats_the_nearest_view_in_rooms(command):
    scores = json.loads(command("eval", "sweep", "--count", 20, "--json").out)["scores"]
    assert scores["model"]["psnr"] > scores["nearest view"]["psnr"] + 4


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_moving_turning_or_scaling_the_capture_and_reordering_it_change_nothing(scale):
    turn = Rotation.from_rotvec((1, -2, 0.5)).as_matrix()

    def move(camera):
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = turn @ camera.rotation, scale * (turn @ camera.position + (4e4, -9e4, 2e3))
        return Camera(camera.lens, pose)

    view = scene_of(CAMERAS[::-1], move).view(move(TARGET))
    assert abs(view.picture.astype(int) - usual().picture).max() <= 1
    assert view.depth / scale == pytest.approx(usual().depth, rel=2e-3)


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("count", [1, 5])
def test_a_pictures_own_pose_gives_it_back(count, fast):
    assert psnr(scene_of(CAMERAS[:count]).render(CAMERAS[0], fast=fast), photo(CAMERAS[0]).picture) > 45


def test_views_may_differ_in_size_lens_and_roll():
    lenses = [
        Lens.from_fov(100, 150, 45),
        Lens.from_fov(320, 240, 60),
        replace(LENS, model="radtan", distortion=(-0.2, 0.05, 0.003)),
        Lens.from_fov(260, 260, 120, "fisheye"),
    ]
    rolls = (np.diag([1.0] * 4) for _ in lenses)
    cameras = []
    for number, (lens, camera, roll) in enumerate(zip(lenses, CAMERAS, rolls, strict=False)):
        roll[:3, :3] = Rotation.from_rotvec((0, 0, 1.3 * number)).as_matrix()
        cameras.append(Camera(lens, camera.world_from_camera @ roll))
    target = replace(TARGET, lens=Lens(101, 77, 120, 115, 48, 40, "radtan", (0.15,)))
    assert psnr(scene_of(cameras).render(target), photo(target).picture) > 25


def test_what_no_picture_shows_is_marked_as_generated():
    wide = replace(TARGET, lens=Lens.from_fov(160, 100, 110))
    seen = scene_of(CAMERAS[:3]).view(wide).seen
    assert seen[35:65, 60:100].mean() > 0.9
    assert seen[:, :15].mean() < 0.1


def test_the_useful_views_are_chosen_and_read_and_encoded_once(monkeypatch, tmp_path):
    away = [Camera(LENS, look_at(each.position, 2 * each.position - MIDDLE)) for each in [TARGET, *CAMERAS] * 5]
    reads, encodings, encode = [], [], Sweep.encode
    monkeypatch.setattr(View, "read", lambda view: reads.append(view.name) or photo(view.camera).picture)
    monkeypatch.setattr(Sweep, "encode", lambda *given: encodings.append(1) or encode(*given))
    scene = Scene().load(Capture([View(str(n), each, tmp_path) for n, each in enumerate(away + CAMERAS)]))
    assert (
        psnr(scene.render([TARGET] * 4)[3], photo(TARGET).picture) > psnr(usual().picture, photo(TARGET).picture) - 1.5
    )
    assert len(encodings) == inference.BEST.views
    assert len(reads) == len(set(reads)) < 20


def test_a_small_memory_budget_gives_the_same_picture():
    scene = scene_of()
    scene._renderer.album.most_bytes = 200_000
    assert (scene.render(TARGET) == usual().picture).all()


def test_a_crop_of_large_photos_encodes_them_small():
    scene, large = Scene(), LENS.resized(4000, 3000)
    for camera in CAMERAS[:2]:
        scene.add(cv2.resize(photo(camera).picture, (4000, 3000)), replace(camera, lens=large))
    crop = replace(TARGET, lens=Lens.from_focal(64, 64, large.fx))
    assert np.prod(scene._renderer.job(crop, [0, 1], inference.BEST).view_size) < 2e6


def test_inverted_turntable_poses_are_named_though_they_share_one_place():
    ring = [look_at(MIDDLE + 4 * np.array([np.sin(a), -np.cos(a), 0.3]), MIDDLE) for a in (-0.2, 0, 0.2)]
    scene = Scene()
    for pose in ring:
        picture = photo(Camera(LENS, pose)).picture
        pose[:3, 3] -= MIDDLE
        scene.add(picture, Camera(LENS, np.linalg.inv(pose).round(5)))
    with pytest.raises(InputError, match="world to camera"):
        scene.orbit(3)


def test_a_large_view_keeps_the_photos_detail(monkeypatch):
    monkeypatch.setattr("viewsmith.novel.scene.BEST", replace(inference.BEST, pixels=LENS.width * LENS.height // 4))
    picture, truth = scene_of().render(TARGET), photo(TARGET).picture
    sharpness = [abs(np.diff(each.astype(int), axis=1)).mean() for each in (picture, truth)]
    assert sharpness[0] > 0.8 * sharpness[1]
    assert psnr(picture, truth) > psnr(usual().picture, truth) - 3


def test_a_path_is_steady_where_the_views_in_use_change():
    scene = scene_of([posed(x, 0.3 * (-1) ** n) for n, x in enumerate(np.linspace(-1.5, 1.5, 9))])
    path = [posed(x, 0) for x in np.linspace(-0.3, 0.3, 9)]
    errors = scene.render(path, fast=True) - np.array([photo(camera).picture for camera in path], float)
    jumps = abs(np.diff(errors, axis=0)).mean(axis=(1, 2, 3))
    assert jumps.max() < 1.4 * np.median(jumps)


def test_only_the_named_pictures_serve():
    scene = scene_of()
    assert psnr(scene.view(CAMERAS[0], using=[1, 2]).picture, photo(CAMERAS[0]).picture) < 40
    with pytest.raises(InputError, match="at least one picture"):
        scene.view(TARGET, using=[])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [(lambda pose: pose @ np.diag([1, -1, -1, 1]), "y and z axes are reversed"), (np.linalg.inv, "world to camera")],
)
def test_poses_in_another_convention_are_named(mistake, words):
    scene = scene_of(move=lambda camera: Camera(camera.lens, mistake(camera.world_from_camera)))
    with pytest.raises(InputError, match=words):
        scene.render(TARGET)


def test_refining_changes_only_that_scenes_model():
    scene = scene_of()
    scene.render(TARGET)
    scene.refine(0.3)
    refined = scene.render(TARGET)
    assert (refined != usual().picture).any()
    assert psnr(refined, usual().picture) > 30
    assert (scene_of().render(TARGET) == usual().picture).all()


def test_a_scaled_pose_is_refused():
    with pytest.raises(InputError, match="no scale or mirror"):
        scene_of(move=lambda camera: Camera(camera.lens, camera.world_from_camera * 2))
