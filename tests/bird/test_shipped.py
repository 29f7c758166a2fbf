"""The shipped bird's-eye models, on streets that they never saw."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from viewsmith import BirdsEye, CameraHints, GroundGrid, InputError, Layer, Lens, Mount, RoadCamera
from viewsmith.bird.display import marked
from viewsmith.files.calibrations import read_calibration
from viewsmith.files.models import read_model, write_model
from viewsmith.files.pictures import write_picture
from viewsmith.nn.mobilenet import MobileNet
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.streets import Label, make_street

LENS = Lens.from_fov(640, 320, 70)


def front(number, mount, lens=LENS):
    return render(make_street("test", number).scene, RoadCamera(lens, mount).posed).picture


def hints(mount, **more):
    return CameraHints(**{"fov_deg": 70} | vars(mount) | more)


@pytest.mark.parametrize("model", ["bridgegan-small", "lift"])
def test_a_model_beats_the_flat_warp(command, model):
    scores = json.loads(command("eval", model, "--count", 12, "--lpips", "none", "--json").out)["scores"]
    assert scores["model"]["ssim"] > scores["flat"]["ssim"] + 0.025
    assert scores["model"]["psnr"] > scores["flat"]["psnr"] + 1


@pytest.mark.parametrize(
    ("mount", "lens", "grid"),
    [
        (Mount(1.5, 4), LENS, GroundGrid(4, 24)),
        (Mount(2.6, 10, 3, -12), LENS, GroundGrid(6, 24, 8, 0.05)),
        (Mount(1.1, 8), Lens.from_fov(1000, 600, 160, "fisheye"), GroundGrid(3, 20, 7.3, 0.17)),
    ],
)
def test_lift_finds_vehicles_and_keeps_seen_ground(mount, lens, grid):
    known = hints(mount, fov_deg=lens.fov_deg, lens_model=lens.model)
    lift, flat, drawn, right = BirdsEye(known, grid=grid), BirdsEye(known, "flat", grid), 0, 0
    for number in range(6):
        picture, street = front(number, mount, lens), make_street("test", number)
        view, plain = lift(picture), flat(picture)
        kept = view.layers <= Layer.SEEN_GROUND
        assert ((view.picture == plain.picture).all(axis=2) | (view.layers == Layer.UNSEEN))[kept].all()
        vehicles, truth = (
            view.layers == Layer.VEHICLE,
            street.labels(render_top_view(street.scene, grid)) == Label.VEHICLE,
        )
        drawn, right = drawn + vehicles.sum(), right + (vehicles & truth).sum()
        assert ((marked(view).picture != view.picture).any(axis=2) <= ~kept).all()
    assert drawn * grid.resolution_m**2 > 20
    assert right / drawn > 0.5


def test_the_mount_is_estimated_and_saved(command, tmp_path):
    for number in range(4):
        write_picture(tmp_path / "frames" / f"{number}.png", front(number, Mount(1.7, 7, -3)))
    result = command("calibrate", tmp_path / "frames", "-o", tmp_path / "camera.yaml", "--fov", 70)
    mount = read_calibration(tmp_path / "camera.yaml").mount
    assert (mount.pitch_deg, mount.roll_deg) == pytest.approx((7, -3), abs=1)
    assert mount.height_m == pytest.approx(1.7, rel=0.2)
    assert "estimated" in result.out
    assert (
        command("bird", tmp_path / "frames", "-o", tmp_path / "top", "--sequence", "--layers", "--height", 2).status
        == 0
    )
    origins = json.loads((tmp_path / "top/3.json").read_text())["camera"]["origin"]
    assert (origins.pop("height_m"), set(origins.values())) == ("given", {"estimated"})


def test_an_estimated_pitch_follows_the_camera_and_a_given_one_is_held():
    level, nodding = (front(3, Mount(1.5, pitch)) for pitch in (4, 5.2))
    for pitch, change in (None, 0.3), (4, 0):
        stream = BirdsEye(hints(Mount(1.5), pitch_deg=pitch)).follow([level])
        pitches = [stream(frame).camera.camera.mount.pitch_deg for frame in [level] * 8 + [nodding] * 12]
        assert pitches[-1] - pitches[7] > change if change else set(pitches) == {4}


def test_frames_drawn_at_once_equal_those_drawn_in_turn_and_the_threads_are_given_back():
    frames, before = [front(3, Mount(1.5, 4 + step / 3)) for step in range(6)], torch.get_num_threads()
    eye = BirdsEye(hints(Mount(1.5), pitch_deg=None))
    first, second = eye.follow(frames[:1]), eye.follow(frames[:1])
    torch.set_num_threads(3)
    try:
        with first.over(frames) as views:
            for view, wanted in zip(views, map(second, frames), strict=True):
                assert (view.camera, len(view.vehicles)) == (wanted.camera, len(wanted.vehicles))
                assert abs(view.picture.astype(int) - wanted.picture).mean() < 0.01
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    "picture", [np.full((240, 320, 3), 128, np.uint8), np.random.default_rng(0).random((240, 320, 3))]
)
def test_a_picture_with_no_road_gets_a_message(picture):
    with pytest.raises(InputError, match="no road"):
        BirdsEye()(picture)


def test_paths_arrays_pil_pictures_and_tensors_give_the_same(tmp_path):
    picture, eye = front(0, Mount(1.5, 4)), BirdsEye(hints(Mount(1.5, 4)), "flat")
    write_picture(tmp_path / "road.png", picture)
    tensor = torch.from_numpy(picture).movedim(-1, 0)
    for form in str(tmp_path / "road.png"), picture / 255, Image.fromarray(picture), tensor, tensor / 255:
        assert (eye(form).picture == eye(picture).picture).all()
    with pytest.raises(InputError, match="floats from 0 to 1"):
        eye(picture * 1.0)


def test_pairs_adapt_the_generator_and_nothing_else(command, tmp_path):
    command("data", "streets", "-o", tmp_path / "pairs", "--train", 2, "--test", 0)
    train = (
        "train",
        "lift",
        "--from",
        "lift",
        "--data",
        tmp_path / "pairs",
        "--set",
        "batch_size=2",
        "learning_rate=0.1",
    )
    assert command(*train, "--steps", 2, "-o", tmp_path / "run").status == 0
    before, after = read_model("lift").weights, read_model(tmp_path / "run").weights
    assert {name.split(".")[0] for name in before if (before[name] != after[name]).any()} == {"retoucher"}
    plain, adapted = (
        BirdsEye(hints(Mount(1.5, 4)), model)(front(6, Mount(1.5, 4))) for model in ("lift", tmp_path / "run")
    )
    assert set(plain.layers[(plain.picture != adapted.picture).any(axis=2)]) == {Layer.FILLED_GROUND, Layer.VEHICLE}


def test_lifts_first_model_files_and_runs_keep_their_behaviour(command, tmp_path):
    """They have neither of the settings that came later, and were not trained for what those switch on."""
    first = replace(read_model("lift"), settings={"width": 24, "attention_layers": 2})
    write_model(tmp_path / "first.safetensors", first)
    command("data", "streets", "-o", tmp_path / "pairs", "--train", 1, "--test", 0)
    train = "train", "lift", "--data", tmp_path / "pairs", "--steps", 1, "--set", "batch_size=1"

    def habits(run):
        return [read_model(run).settings[name] for name in ("reads_feet", "paints_vehicles")]

    assert command(*train, "-o", tmp_path / "from", "--from", tmp_path / "first.safetensors").status == 0
    assert habits(tmp_path / "from") == [False, True]
    assert command(*train, "-o", tmp_path / "old").status == 0
    assert habits(tmp_path / "old") == [True, True]
    record = json.loads((tmp_path / "old/run.json").read_text())
    del record["settings"]["network.reads_feet"], record["settings"]["network.paints_vehicles"]
    (tmp_path / "old/run.json").write_text(json.dumps(record))
    assert "Resuming" in command(*train, "-o", tmp_path / "old").err
    assert habits(tmp_path / "old") == [False, False]


def test_lift_fetches_its_backbone_only_where_no_model_gives_it(command, tmp_path, monkeypatch):
    fetched = []
    monkeypatch.setattr(MobileNet, "load_imagenet", lambda backbone: fetched.append(backbone))
    train = "train", "lift", "--steps", 1, "--set", "batch_size=1"
    assert (command(*train, "-o", tmp_path / "from", "--from", "lift").status, len(fetched)) == (0, 0)
    assert (command(*train, "-o", tmp_path / "fresh").status, len(fetched)) == (0, 1)
