"""Exported graphs in onnxruntime, against the same modules in PyTorch and against the ordinary interface."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from viewsmith import BirdsEye, Camera, CameraHints, GroundGrid, Lens, Mount, RoadCamera, Scene, look_at
from viewsmith.export.bird import bird_graph
from viewsmith.export.graph import write_graph
from viewsmith.export.novel import gqn_graph, sweep_graph
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.scenes.caster import render
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.streets import make_street

EXAMPLE = Path(__file__).parents[2] / "examples" / "onnx_top_view.py"


def both(path, graph, *inputs):
    """Return onnxruntime's outputs, and the difference of its picture from PyTorch's."""
    inputs = [values if values.dtype == np.uint8 else values.astype(np.float32) for values in map(np.asarray, inputs)]
    outputs = onnxruntime.InferenceSession(path).run(None, dict(zip(graph.inputs, inputs, strict=True)))
    with torch.no_grad():
        picture = graph.module(*map(torch.from_numpy, inputs))[0].numpy()
    return outputs, abs(outputs[0].astype(int) - picture).max(axis=2)


@pytest.mark.parametrize("model", ["bridgegan-small", "lift"])
def test_a_frame_goes_in_and_the_top_view_comes_out(command, tmp_path, model):
    camera, path = RoadCamera(Lens.from_fov(640, 320, 70), Mount(1.5, 4, 1, 2)), tmp_path / "top.onnx"
    frame = render(make_street("test", 6).scene, camera.posed).picture
    mount = "--fov", 70, "--height", 1.5, "--pitch", 4, "--roll", 1, "--yaw", 2
    assert command("export", model, "-o", path, "--size", 640, 320, *mount).status == 0
    eye = BirdsEye(CameraHints(fov_deg=70, **vars(camera.mount)), model)
    view = eye(frame)
    (picture, *more), gaps = both(path, bird_graph(eye.model, view.camera, eye.grid), frame)
    # A pixel of lift's that lies on a threshold can fall to either layer.
    assert (gaps > 1).sum() <= (5 if more else 0)
    assert abs(picture.astype(int) - view.picture).mean() < 1
    assert b"site-packages" not in path.read_bytes()
    facts = onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map
    assert json.loads(facts["camera"])["yaw_deg"] == 2
    if more:
        layers, vehicles = more
        assert (layers == view.layers).mean() > 0.99
        assert view.vehicles
        for vehicle in view.vehicles:
            assert abs(vehicles[vehicles[:, 5] > 0, :2] - (vehicle.right_m, vehicle.ahead_m)).max(axis=1).min() < 0.1
        write_picture(tmp_path / "road.png", frame)
        barred = (
            f"import runpy, sys; sys.modules['torch'] = None; runpy.run_path({str(EXAMPLE)!r}, run_name='__main__')"
        )
        subprocess.run([sys.executable, "-c", barred, path, tmp_path / "road.png", tmp_path / "top.png"], check=True)
        assert (read_picture(tmp_path / "top.png") == picture).all()


def test_a_frame_that_is_halved_first_gives_the_same_flat_view(tmp_path):
    frame, grid = np.random.default_rng(0).integers(256, size=(721, 1281, 3), dtype=np.uint8), GroundGrid(4, 6, 1, 0.2)
    eye = BirdsEye(CameraHints(fov_deg=70, height_m=1.5, pitch_deg=10), "flat", grid)
    view = eye(frame)
    graph = bird_graph(eye.model, view.camera, grid)
    assert graph.module.warp.halvings
    write_graph(tmp_path / "flat.onnx", graph)
    (picture,), _ = both(tmp_path / "flat.onnx", graph, frame)
    assert abs(picture.astype(int) - view.picture).max() <= 2


def test_a_gqn_takes_pictures_and_poses(command, tmp_path):
    assert command("export", "gaqn-small", "-o", tmp_path / "gaqn.onnx", "--views", 2).status == 0
    room, scene = make_room("ring", "test", 1, views=3), Scene("gaqn-small")
    pictures, poses = [room.picture(view) for view in range(2)], [camera.world_from_camera for camera in room.cameras]
    (picture,), gaps = both(tmp_path / "gaqn.onnx", gqn_graph(scene.model, 2, None), pictures, poses[:2], poses[2])
    for given, camera in zip(pictures, room.cameras, strict=False):
        scene.add(given, camera)
    assert gaps.max() <= 1
    assert abs(picture.astype(int) - scene.render(room.cameras[2])).max() <= 1


def test_sweep_takes_pictures_lenses_and_poses(command, tmp_path):
    path, lens, room = tmp_path / "sweep.onnx", Lens(70, 50, 75, 74, 36, 24), make_room("ring", "test", 1).scene
    assert command("export", "sweep", "-o", path, "--views", 2, "--size", 70, 50).status == 0
    poses = [look_at((x, -0.95, 0.05), (0, 0, 0)) for x in (-0.15, 0.2, 0)]
    *given, truth = (render(room, Camera(lens, pose)) for pose in poses)
    numbers = 75, 74, 36, 24
    inputs = [view.picture for view in given], [numbers] * 2, poses[:2], numbers, poses[2], (0.3, 2.8)
    (picture, depth, seen), gaps = both(path, sweep_graph(Scene().model, 2, (70, 50)), *inputs)
    assert gaps.max() <= 1
    ours, *copies = (abs(each.astype(int) - truth.picture).mean() for each in (picture, *inputs[0]))
    assert ours < min(copies) / 2
    assert np.median(abs(depth / truth.depth - 1)[np.isfinite(truth.depth)]) < 0.08
    assert seen.mean() > 0.8


def test_mistakes_get_one_line(refused, tmp_path):
    out = "-o", tmp_path / "model.onnx"
    refused("must end in .onnx", "export", "lift", "-o", tmp_path / "model.safetensors")
    refused("did you mean sweep?", "export", "swep", *out)
    refused("are for top-view models", "export", "sweep", *out, "--pitch", 3)
    refused("only 64×64", "export", "gaqn-small", *out, "--size", 128, 128)
    refused("600,000 in all", "export", "sweep", *out, "--size", 1920, 1080)
