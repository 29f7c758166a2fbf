import json

import numpy as np
import pytest
from files.test_records import example, put, record

from viewsmith.files.models import read_model
from viewsmith.files.pictures import read_picture
from viewsmith.scenes.rooms import make_room


@pytest.fixture
def records(tmp_path):
    def write(name):
        scenes = b""
        for room in (make_room("ring", "test", number, views=8) for number in range(2)):
            poses = [(x, y, 0, np.arctan2(-y, -x), 0) for x, y, _ in (camera.position for camera in room.cameras)]
            scenes += record(example(poses, [room.jpeg(view) for view in range(8)]))
        return put(tmp_path / name / "test" / "1-of-9.tfrecord", scenes).parent.parent

    return write


@pytest.mark.parametrize(("name", "encoder"), [("rooms_ring_camera", "volume"), ("jaco", "tower")])
def test_training_and_scoring_use_the_only_split(command, records, tmp_path, name, encoder):
    data, run = records(name), tmp_path / "run"
    trained = command("train", "gaqn-small", "--data", data, "--steps", 1, "-o", run)
    assert (trained.status, "test" in trained.err) == (0, True)
    assert read_model(run).settings["network"]["encoder"] == encoder
    assert json.loads(command("eval", run / "model.safetensors", "--data", data, "--json").out)["samples"] == 2


def test_a_recorded_scene_is_drawn(command, refused, records, tmp_path):
    data = records("rooms_ring_camera")
    assert command("novel", data, "--scene", 1, "--orbit", 2, "-o", tmp_path / "out").status == 0
    errors = [
        abs(read_picture(tmp_path / "out/0000.png") - 1.0 * make_room("ring", "test", n).picture(0)).mean()
        for n in (0, 1)
    ]
    assert errors[1] < errors[0] / 3
    refused("has 2 scenes", "novel", data, "--scene", 2, "-o", tmp_path / "more")
