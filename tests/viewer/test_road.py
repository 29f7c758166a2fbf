from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from viewsmith.bird.calibration.overlay import HORIZON_COLOUR
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.pipeline import BirdsEye
from viewsmith.files.calibrations import read_calibration, write_camera_file
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.geometry import GroundGrid, Lens, Mount, TopViewPlacement
from viewsmith.viewer import footage


def top(road, viewer=None, **changes):
    viewer, values = viewer or road.viewer, {"at": 0, "camera": road.sliders, "model": "flat", "mark": False}
    return viewer.picture(viewer.ask("top", **values | changes)["url"])


def test_it_says_where_each_value_came_from(road):
    facts = road.viewer.ask("describe")
    assert facts["models"] == ["flat", "lift", "bridgegan-small"]
    assert (facts["origins"]["pitch_deg"], facts["origins"]["roll_deg"]) == ("given", "assumed")
    assert facts["camera"]["focal_px"] == pytest.approx(road.camera.lens.fx)


@pytest.mark.parametrize(("at", "number"), [(0.72, 7), (0, 0), (0.29, 3), (99, 10)])
def test_the_nearest_frame_comes_in_any_order(road, at, number):
    reply = road.viewer.ask("source", at=at, camera=road.sliders, grid=False)
    assert reply["label"] == f"{number / 10:.2f} s"
    assert np.median(road.viewer.picture(reply["url"])) == pytest.approx(40 + 10 * number, abs=3)
    assert top(road, at=at)[100, 90, 0] == pytest.approx(40 + 10 * number, abs=3)


@pytest.mark.parametrize("pitch", [0, 10])
def test_the_horizon_follows_the_pitch(road, pitch):
    reply = road.viewer.ask("source", at=0, camera=road.sliders | {"pitch_deg": pitch}, grid=True)
    row = np.linalg.norm(road.viewer.picture(reply["url"]).mean(axis=1) - HORIZON_COLOUR, axis=1).argmin()
    assert row + 0.5 == pytest.approx(90 - road.camera.lens.fx * np.tan(np.radians(pitch)), abs=1)


@pytest.mark.parametrize("scale", [1, 2])
def test_the_top_view_and_distances_scale_with_the_height(road, scale):
    camera = road.sliders | {"height_m": 1.3 * scale}
    line = np.flatnonzero(top(road, camera=camera)[200, :, 0] > 150)
    assert line.mean() + 0.5 == pytest.approx(96 + 17.5 * scale, abs=0.7)
    pins = [{"on": "source", "pixel": pixel} for pixel in road.camera.ground_to_picture([(-1, 8), (2, 12)])[0].tolist()]
    assert road.viewer.ask("measure", camera=camera, pins=pins)["lengths_m"] == pytest.approx([5 * scale])


def test_a_pin_shows_in_the_other_picture_if_it_can(road):
    clicks = ("top", (116, 260)), ("top", (0, 320)), ("source", (160, 10)), ("top", (96, 0)), ("top", (96, 0))
    reply = road.viewer.ask("measure", camera=road.sliders, pins=[{"on": on, "pixel": pixel} for on, pixel in clicks])
    seen, unseen, sky = reply["pins"][:3]
    assert seen["source"] == pytest.approx(road.camera.ground_to_picture((2, 10))[0].tolist())
    assert (unseen["source"], sky["top"], sky["source"]) == (None, None, [160, 10])
    assert reply["lengths_m"] == [pytest.approx(np.hypot(11.6, 6)), None]


def test_an_impossible_camera_or_model_gets_a_reason(road):
    values = {"at": 0, "camera": road.sliders, "model": "flat", "mark": False}
    assert "sees none" in road.viewer.refusal("top", **values | {"camera": road.sliders | {"pitch_deg": -60}})
    assert "above zero" in road.viewer.refusal("save_camera", camera=road.sliders | {"height_m": 0})
    assert "no model in this viewer" in road.viewer.refusal("top", **values | {"model": str(road.clip)})


def test_a_folder_is_drawn_as_bird_draws_it_and_a_damaged_picture_is_named(view, road, tmp_path):
    write_picture(tmp_path / "9.png", road.frames[0])
    (tmp_path / "10.png").write_text("no picture")
    write_picture(tmp_path / "11.png", road.frames[0].repeat(2, axis=0).repeat(2, axis=1))
    viewer = view(tmp_path, road.hints, ["flat"])
    assert viewer.ask("timeline")["end"] == 2
    assert abs(top(road, viewer, at=2).astype(int) - top(road, viewer)).mean() < 1
    eye = BirdsEye(replace(road.hints, roll_deg=0, yaw_deg=0), "lift", GroundGrid())
    assert (top(road, viewer, model="lift") == eye(read_picture(tmp_path / "9.png")).picture).all()
    assert "10.png is damaged" in viewer.refusal("source", at=1, camera=road.sliders, grid=True)


def test_the_saved_camera_keeps_what_has_no_slider(view, road, tmp_path):
    lens, placement = Lens(320, 180, 250, 260, 158, 91, "radtan", (-0.2, 0.03)), TopViewPlacement(0.1, 96, 360)
    write_camera_file(tmp_path / "given.yaml", lens, Mount(1.3, 4), placement)
    viewer = view(road.clip, CameraHints(tmp_path / "given.yaml"), ["flat"])
    sliders = {"focal_px": 500, "height_m": 2, "pitch_deg": 5, "roll_deg": -1, "yaw_deg": 3}
    (tmp_path / "saved.yaml").write_bytes(viewer.content(viewer.ask("save_camera", camera=sliders)["url"]))
    saved = read_calibration(tmp_path / "saved.yaml")
    assert (saved.lens, saved.mount, saved.top_view) == (replace(lens, fx=500, fy=520), Mount(2, 5, -1, 3), placement)


def test_a_picture_with_no_road_opens_with_an_assumed_camera(view, tmp_path):
    write_picture(tmp_path / "wall.png", np.full((90, 160, 3), 255, np.uint8))
    facts = view(tmp_path / "wall.png").ask("describe")
    assert "No road was found" in facts["notice"]
    assert set(facts["origins"].values()) == {"assumed"}


def test_a_long_clip_is_thinned_evenly(road, monkeypatch):
    one_frame = len(footage.encode_picture(road.frames[0], ".jpg"))
    monkeypatch.setattr(footage, "KEPT_BYTES", 8 * one_frame)
    with closing(footage.Clip(road.clip)) as clip:
        clip._thread.join()
        assert clip.timeline[:2] == pytest.approx((1, 0.2))
        assert {clip.frame(tenth / 10).label for tenth in range(11)} == {f"{fifth / 5:.2f} s" for fifth in range(6)}


def test_a_cut_off_clip_says_where_it_ends(road, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(road.clip.read_bytes()[:-200])
    with closing(footage.Clip(tmp_path / "cut.mp4")) as clip:
        clip._thread.join()
        assert "cut off" in clip.timeline.fault
        assert clip.timeline.end < 1
