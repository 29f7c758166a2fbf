import gzip
import io
import pickle
import struct
import subprocess
import sys
from collections import namedtuple
from contextlib import suppress

import google_crc32c
import numpy as np
import pytest
import torch
from files.damage import damaged, seeded
from hypothesis import given, settings
from hypothesis import strategies as st

from viewsmith.errors import InputError
from viewsmith.files.pictures import encode_picture
from viewsmith.files.records import holds_records, open_records, world_from_camera
from viewsmith.geometry import look_at

Scene = namedtuple("Scene", ["frames", "cameras"])
PICTURES = np.array([(200, 40, 90), (10, 220, 130)], np.uint8)[:, None, None].repeat(8, 1).repeat(8, 2)
JPEGS = [encode_picture(picture, ".jpg") for picture in PICTURES]
POSES = np.arange(10, dtype=np.float32).reshape(2, 5)


def field(number, data):
    assert len(data) < 2**14
    return bytes([number << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data


def example(poses=POSES, jpegs=JPEGS):
    frames = field(1, b"".join(field(1, jpeg) for jpeg in jpegs))
    cameras = field(2, field(1, np.asarray(poses, "<f4").tobytes()))
    entries = (field(1, key) + field(2, value) for key, value in [(b"frames", frames), (b"cameras", cameras)])
    return field(1, b"".join(field(1, entry) for entry in entries))


def record(data):
    def with_crc(part):
        crc = google_crc32c.value(part)
        return part + struct.pack("<I", ((crc >> 15) + (crc << 17) + 0xA282EAD8) % 2**32)

    return with_crc(struct.pack("<Q", len(data))) + with_crc(data)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def put_shards(folder, counts):
    """Each scene's first camera value is its number."""
    numbers = iter(range(sum(counts)))
    for shard, count in enumerate(counts):
        scenes = (record(example(POSES + next(numbers))) for _ in range(count))
        put(folder / f"{2 * shard}-of-99.tfrecord", b"".join(scenes))
    return folder


def number(scene):
    return int(scene.poses[0, 0])


def saved(content, zipped=False):
    torch.save(content, data := io.BytesIO(), _use_new_zipfile_serialization=zipped)
    return data.getvalue()


PORTS = {
    "jpegs": Scene(np.array(JPEGS, object), POSES[None]),
    "floats": Scene(PICTURES[None] / np.float32(255), POSES[None]),
    "tensors": Scene(torch.tensor(PICTURES / 255).permute(0, 3, 1, 2), torch.tensor([-1, *POSES.ravel()])[1:]),
    "batch": [(PICTURES, POSES)] * 3,
    "relabelled batch": [(PICTURES.reshape(2, 3, 8, 8), POSES)] * 3,
}


def assert_is_the_scene(scene):
    assert scene.poses.dtype == np.float32
    assert scene.poses.tolist() == POSES.tolist()
    assert abs(scene.pictures().astype(int) - PICTURES).max() <= 2
    assert abs(scene.pictures([1]).astype(int) - PICTURES[1:]).max() <= 2


def test_shards_are_read_in_order_from_any_level(tmp_path):
    split = put_shards(tmp_path / "mazes" / "train", [2, 0, 3, 1, 1, 1, 2])
    put(split / "._0-of-99.tfrecord", b"junk")
    put(split / "0-of-99-00.pt.gz", saved(PORTS["batch"]))
    put_shards(tmp_path / "mazes" / "test", [1])
    for path in (tmp_path, split.parent, split):
        records = open_records(path, "train")
        assert holds_records(path)
        assert (records.set_name, records.split_note) == ("mazes", None)
        assert [number(scene) for scene in records] == list(range(10))
    assert_is_the_scene(records[0])
    assert (len(records), number(records[-1])) == (10, 9)
    assert len(open_records(tmp_path, "test")) == 1
    assert len(open_records(split / "4-of-99.tfrecord", "test")) == 3


def test_the_only_split_is_used_and_several_sets_need_a_choice(tmp_path):
    assert not holds_records(tmp_path)
    put_shards(tmp_path / "jaco" / "test", [1])
    assert "only the test split" in open_records(tmp_path, "train").split_note
    put_shards(tmp_path / "mazes" / "train", [2])
    assert len(open_records(tmp_path, "train", "mazes")) == 2
    with pytest.raises(InputError, match="name one: jaco, mazes"):
        open_records(tmp_path, "train")


def test_the_shuffle_gives_each_scene_once_an_epoch_however_it_is_reached(tmp_path):
    records = open_records(put_shards(tmp_path, [3, 1, 0, 4] * 5), "train")
    copy = pickle.loads(pickle.dumps(records))
    order = [number(records.shuffled(7, index)) for index in range(80)]
    assert sorted(order[:40]) == sorted(order[40:]) == list(range(40))
    assert order[:40] != order[40:]
    assert np.mean(np.diff(order) == 1) < 0.2
    assert [number(copy.shuffled(7, index)) for index in reversed(range(80))] == order[::-1]
    assert [number(records.shuffled(8, index)) for index in range(80)] != order


def test_a_shard_is_not_touched_until_it_is_reached(tmp_path):
    put(put_shards(tmp_path, [2]) / "9.tfrecord", record(example()) + record(example())[:-1])
    records = open_records(tmp_path, "train")
    assert number(records[1]) == 1
    with pytest.raises(InputError, match=r"9\.tfrecord is cut off after 1 scenes"):
        records[2]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("form", PORTS)
def test_the_ports_files(tmp_path, form, zipped):
    for name in ("0.pt.gz", "0.pt", "1.pt.gz"):
        put(tmp_path / name, saved(PORTS[form], zipped))
    records = open_records(tmp_path, "train")
    assert len(records) == (6 if "batch" in form else 2)
    assert_is_the_scene(records[0])
    assert_is_the_scene(records[-1])


def test_a_pickle_runs_no_code(tmp_path):
    class Toucher:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(InputError, match=r"0\.pt.*asks to run '_?io\.open'"):
        open_records(put(tmp_path / "0.pt", saved(Scene(Toucher(), POSES))), "train")
    assert not (tmp_path / "touched").exists()


def test_reading_needs_no_torch(tmp_path):
    path = put(tmp_path / "0.pt", saved(PORTS["tensors"], zipped=True))
    code = (
        "import sys, pathlib; sys.modules['torch'] = None\n"
        "from viewsmith.files import calibrations, captures, records, video\n"
        "records.open_records(pathlib.Path(sys.argv[1]), 'test')[0].pictures()"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


@pytest.mark.parametrize(
    ("name", "radius", "pitch", "yaw_sign"),
    [("rooms_ring_camera", 1, 0, 1), ("shepard_metzler", 10 / 3, 0.6, -1)],
)
def test_measured_sets_look_at_the_origin_and_are_recognised(tmp_path, name, radius, pitch, yaw_sign):
    poses = [
        [
            *-radius * np.array([np.cos(yaw), yaw_sign * np.sin(yaw), np.tan(pitch)]) * np.cos(pitch),
            yaw,
            pitch,
        ]
        for yaw in (0.7, 4)
    ]
    assert np.allclose(world_from_camera(name, poses), [look_at(pose[:3], (0, 0, 0)) for pose in poses])
    assert open_records(put(tmp_path / "a.tfrecord", record(example(poses))), "test").set_name == name
    assert open_records(put(tmp_path / "b.tfrecord", record(example())), "test").set_name is None


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.tfrecord", b"", "no scenes"),
        ("a.tfrecord", b"<html>Access denied</html>", "is no uncompressed TFRecord"),
        ("a.tfrecord", record(example()).replace(b"JFIF", b"JFIG"), "CRC does not match"),
        ("a.tfrecord", record(example(POSES[:1])), "2 frames and 5 camera values"),
        ("a.tfrecord", record(example(jpegs=[JPEGS[0], b""])), "frame 1 cannot be decoded"),
        ("a.tfrecord", record(b""), "no GQN record"),
        ("a.pt", saved({"weight": torch.ones(1)}), "no GQN scene"),
        ("a.pt", saved(PORTS["tensors"])[:-8], "reaches past its data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_names_the_file_and_the_cause(tmp_path, name, data, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        open_records(put(tmp_path / name, data), "train")[0].pictures()


@settings(seeded, max_examples=300)
@given(
    st.tuples(st.just("a.tfrecord"), damaged(record(example())) | damaged(example()).map(record))
    | st.tuples(st.just("a.pt"), st.one_of([damaged(saved(form)) for form in PORTS.values()]))
    | st.tuples(st.just("a.pt.gz"), damaged(saved(PORTS["tensors"], zipped=True)))
)
def test_any_bytes(tmp_path, file):
    with suppress(InputError):
        for scene in open_records(put(tmp_path / file[0], file[1]), "train"):
            assert len(scene.pictures()) == len(scene.poses)
