import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from viewsmith import Camera, InputError, Lens, Scene
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.files.video import VideoReader
from viewsmith.scenes.caster import render
from viewsmith.scenes.rooms import make_room

ROOM = make_room("ring", "test", 1, views=6)
GIVEN, ASKED = ROOM.cameras[:4], ROOM.cameras[4:]


def write_capture(folder, cameras=GIVEN, change=lambda picture: picture):
    for index, camera in enumerate(cameras):
        write_picture(folder / f"{index}.png", change(render(ROOM.scene, camera).picture))
    write_transforms(folder / "transforms.json", [(f"{index}.png", camera) for index, camera in enumerate(cameras)])
    return folder


def encoded(order=range(4)):
    scene = Scene("gaqn-small")
    for view in order:
        scene.add(render(ROOM.scene, GIVEN[view]).picture, GIVEN[view])
    return scene


def difference(first, second):
    return abs(first.astype(int) - second).mean()


def test_the_shipped_model_beats_the_nearest_view(command):
    scores = json.loads(command("eval", "gaqn-small", "--count", 30, "--json").out)["scores"]
    assert scores["model"]["psnr"] > scores["nearest view"]["psnr"] + 2
    posterior = scores["posterior"]
    assert posterior["negative_elbo"] == pytest.approx(
        6909.1 + posterior["squared_error"] / 0.98 + posterior["kl"], abs=0.1
    )


def test_views_add_up_in_any_order_and_the_default_picture_is_fixed():
    scene = encoded()
    assert np.allclose(scene.representation, encoded([3, 1]).representation + encoded([2, 0]).representation, atol=1e-3)
    assert (scene.render(ASKED) == encoded().render(ASKED)).all()
    assert difference(scene.render(ASKED)[1], scene.render(ASKED[1])) < 0.01
    assert (scene.render(ASKED, seed=1) == scene.render(ASKED, seed=1)).all()
    assert (scene.render(ASKED, seed=1) != scene.render(ASKED, seed=2)).any()


def test_a_view_added_after_rendering_counts():
    scene, truth = encoded([0]), ROOM.picture(4)
    before = difference(scene.render(ASKED[0]), truth)
    scene.add(truth, ASKED[0])
    assert difference(scene.render(ASKED[0]), truth) < 0.8 * before
    with pytest.raises(InputError, match="no views"):
        Scene("gaqn-small").render(ASKED)


def test_at_writes_each_pose_under_its_name_with_its_samples(command, tmp_path):
    narrow = Camera(Lens.from_fov(90, 60, 40), ASKED[1].world_from_camera)
    write_transforms(tmp_path / "at.json", [("../up.png", ASKED[0]), ("narrow.png", narrow)])
    out = tmp_path / "out"
    assert (
        command("novel", write_capture(tmp_path / "in"), "--at", tmp_path / "at.json", "-o", out, "--samples", 2).status
        == 0
    )
    assert {path.name for path in out.glob("up*")} == {
        "up.png",
        "up.sample1.png",
        "up.sample2.png",
        "up.disagreement.png",
    }
    assert difference(read_picture(out / "up.png"), encoded().render(ASKED[0])) < 0.01
    middle = cv2.resize(encoded().render(ASKED[1])[15:49, 7:57], (90, 60))  # 40° by 27° of the 50°
    assert difference(read_picture(out / "narrow.png"), middle) < 2


def test_larger_and_wider_pictures_give_the_same_scene():
    scene, lens = Scene("gaqn-small"), Lens.from_fov(300, 200, 80)
    for camera in (replace(camera, lens=lens) for camera in GIVEN):
        scene.add(render(ROOM.scene, camera).picture, camera)
    assert difference(scene.render(ASKED), encoded().render(ASKED)) < 4


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
def test_an_orbit_starts_at_the_first_view(command, tmp_path, suffix):
    out = tmp_path / f"orbit{suffix}"
    assert (
        command("novel", write_capture(tmp_path / "in"), "-o", out, "--orbit", 12, "--model", "gaqn-small").status == 0
    )
    with VideoReader(out) as reader:
        frames = [frame for _, frame in reader]
    assert len(frames) == 12
    assert difference(frames[0], ROOM.picture(0)) < 0.7 * difference(frames[4], ROOM.picture(0))


def test_a_capture_outside_the_models_world_is_refused(refused, tmp_path):
    far = [
        Camera(camera.lens, np.diag([1, 1, 1, 1 / 3]) @ camera.world_from_camera @ np.diag([1, 1, 1, 3]))
        for camera in GIVEN
    ]
    narrow = [replace(camera, lens=Lens.from_fov(64, 64, 30)) for camera in GIVEN]
    out = "--model", "gaqn-small", "-o", tmp_path / "out.mp4"
    refused("distance from the centre is 3, not 1", "novel", write_capture(tmp_path / "far", far), *out)
    refused("30° wide does not cover", "novel", write_capture(tmp_path / "narrow", narrow), *out)
    refused("none shows its sky", "novel", write_capture(tmp_path / "dark", change=lambda picture: picture // 3), *out)
    capture = write_capture(tmp_path / "in")
    refused("a camera lies outside it", "novel", capture, "--at", tmp_path / "far/transforms.json", *out)
    refused("is an input", "novel", capture, "--at", capture / "transforms.json", "-o", capture)
