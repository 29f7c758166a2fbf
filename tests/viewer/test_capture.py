from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import numpy as np

from viewsmith.files.captures import read_capture, read_poses
from viewsmith.files.pictures import read_picture
from viewsmith.novel.sweep.inference import ORBIT_ZOOM
from viewsmith.viewer.easel import Easel

ALL = [0, 1, 2, 3]


def pose_of(camera):
    return camera.world_from_camera[:3].T.tolist()


def asked(room, **changes):
    return {"model": "sweep", "pose": pose_of(room.cameras[0]), "using": ALL, "pixels": 10**6, "sharp": True} | changes


def difference(first, second):
    return abs(first.astype(int) - second).mean()


def test_it_describes_the_cameras(room):
    facts = room.viewer.ask("describe")
    assert [view["name"] for view in facts["views"]] == room.names
    assert np.allclose(facts["views"][2]["pose"], pose_of(room.cameras[2]))
    assert np.allclose([facts["up"], facts["subject"]], [(0, 0, 1), (0, 0, 0)], atol=1e-6)
    assert difference(room.viewer.picture(room.viewer.ask("thumbnail", number=2)["url"]), room.pictures[2]) < 4
    assert "has 4 pictures" in room.viewer.refusal("thumbnail", number=4)


def test_a_view_is_drawn_only_from_the_pictures_in_use(room):
    with_own, without = (room.viewer.ask("view", **asked(room, using=using)) for using in (ALL, [1]))
    errors = [
        difference(room.viewer.picture(each["pictures"]["picture"]), room.pictures[0]) for each in (with_own, without)
    ]
    assert errors[0] < errors[1]
    assert with_own["generated"] < without["generated"]
    assert set(with_own["pictures"]) == {"picture", "depth", "generated"}
    assert "at least one" in room.viewer.refusal("view", **asked(room, using=[]))


def test_a_preview_is_as_small_as_asked_and_its_points_lie_on_its_pixels(room):
    reply = room.viewer.ask("view", **asked(room, pixels=32 * 32, sharp=False))
    assert room.viewer.picture(reply["pictures"]["depth"]).shape == (32, 32, 3)
    pixels, seen = room.cameras[0].project(reply["cloud"]["points"])
    assert len(seen) == len(reply["cloud"]["colours"]) > 100
    assert np.allclose((pixels - 32) * ORBIT_ZOOM % 2, 1, atol=1e-3)


def test_a_gqn_gives_no_depth_and_refuses_cameras_outside_its_world(room):
    assert set(room.viewer.ask("view", **asked(room, model="gaqn-small"))["pictures"]) == {"picture"}
    outside = [*pose_of(room.cameras[0])[:3], [0, 0, 5]]
    assert "a camera lies outside it" in room.viewer.refusal("view", **asked(room, model="gaqn-small", pose=outside))
    assert "outside it" in room.viewer.refusal("save_path", model="gaqn-small", stops=[outside, outside])
    inside = pose_of(room.cameras[0])
    assert "no depth" in room.viewer.refusal("save_picture", model="gaqn-small", pose=inside, using=ALL, shown="depth")


def test_a_page_can_name_neither_its_own_model_file_nor_a_crooked_pose(room):
    assert "no model in this viewer" in room.viewer.refusal("view", **asked(room, model=str(room.folder)))
    assert "no rotation" in room.viewer.refusal("view", **asked(room, pose=[[1, 0, 0]] * 4))


def test_a_saved_path_passes_through_its_stops(room, tmp_path):
    stops = [pose_of(camera) for camera in room.cameras[:3]]
    (tmp_path / "path.json").write_bytes(
        room.viewer.content(room.viewer.ask("save_path", model="sweep", stops=stops)["url"])
    )
    cameras = [camera for _, camera in read_poses(tmp_path / "path.json", read_capture(room.folder))]
    assert np.allclose([pose_of(camera) for camera in cameras[::50]], stops)
    assert np.allclose(
        [pose_of(camera) for camera in cameras], room.viewer.ask("path", model="sweep", stops=stops)["poses"]
    )
    assert np.linalg.norm(np.diff([camera.position for camera in cameras], axis=0), axis=1).max() < 0.1
    assert "two stops" in room.viewer.refusal("path", model="sweep", stops=stops[:1])
    assert len(room.viewer.ask("path", model="gaqn-small", stops=[])["poses"]) == 150


def test_novel_draws_a_saved_path_as_the_page_does(room, tmp_path, command, monkeypatch):
    monkeypatch.setattr("viewsmith.viewer.capture_page.FRAMES_A_LEG", 1)
    viewer, stops = room.viewer, [pose_of(camera) for camera in room.cameras[:2]]
    (tmp_path / "path.json").write_bytes(viewer.content(viewer.ask("save_path", model="sweep", stops=stops)["url"]))
    assert command("novel", room.folder, "--at", tmp_path / "path.json", "-o", tmp_path / "out").status == 0
    saved = viewer.ask("save_picture", model="sweep", pose=stops[1], using=ALL, shown="picture")
    assert difference(viewer.picture(saved["url"]), read_picture(tmp_path / "out" / "0001.png")) < 0.1


def test_a_preview_cuts_a_sharp_picture_short(room):
    camera, begun = room.cameras[0], Event()
    with closing(Easel(read_capture(room.folder), ["sweep"])) as easel, ThreadPoolExecutor(1) as other_tab:

        def wait_for_the_preview(*layer_and_inputs):
            begun.set()
            easel._overtaken.wait(60)

        easel.ask("sweep", lambda scene: scene.model.register_forward_pre_hook(wait_for_the_preview))
        sharp = other_tab.submit(easel.sharp, "sweep", camera, ALL)
        assert begun.wait(60)
        assert easel.preview("sweep", camera, ALL).picture.shape == (64, 64, 3)
        assert sharp.result() is None


def test_a_picture_can_be_called_a_capture(view, room):
    assert len(view(room.folder / room.names[0], capture=True).ask("describe")["views"]) == 1
