import json
import struct
from contextlib import suppress
from dataclasses import astuple

import numpy as np
import pytest
from files.damage import damaged, seeded
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

from viewsmith.errors import InputError
from viewsmith.files.captures import read_capture, read_poses, write_transforms
from viewsmith.files.pictures import write_picture
from viewsmith.geometry import Camera, Lens, look_at

LENS = Lens.from_focal(16, 12, 20)
POSES = {"a b.png": look_at((3, 1, 2), (0, 0, 0)), "c.png": look_at((-1, 4, 1), (0, 1, 0))}
IDENTITY = np.eye(4).tolist()
FORMS = ["transforms.json", "text/images.txt", "sparse/0/images.bin", "poses_bounds.npy"]


@pytest.fixture
def project(tmp_path):
    """One capture in every form."""
    frames, rows, text, binary = [], [], "# comment\n", struct.pack("<Q", 2)
    for index, (name, pose) in enumerate(POSES.items()):
        write_picture(tmp_path / "images" / name, np.full((12, 16, 3), index, np.uint8))
        right, down, forward, position = pose[:3].T
        matrix = [*np.column_stack([right, -down, -forward, position]).tolist(), [0, 0, 0, 1]]
        frames.append({"file_path": f".\\images\\{name[:-4]}", "transform_matrix": matrix})
        rows.append([*np.column_stack([down, right, -forward, position, (24, 32, 40)]).ravel(), 1, 9])
        inverse = np.linalg.inv(pose)
        values = [*np.roll(Rotation.from_matrix(inverse[:3, :3]).as_quat(), 1), *inverse[:3, 3]]
        text += f"{index} {' '.join(map(str, values))} 5 {name}\n" + "1.5 2 -1 3 4 7 " * 2 * index + "\n"
        binary += struct.pack("<I7dI", index, *values, 5) + name.encode() + struct.pack("<xQ2dq", 1, 0, 0, -1)
    np.save(tmp_path / "poses_bounds.npy", rows)
    for name, content in {
        "transforms.json": json.dumps({"camera_angle_x": 2 * np.arctan(0.4), "frames": frames}).encode(),
        "text/cameras.txt": b"\xef\xbb\xbf5 PINHOLE 32 24 40 40 16 12\r\n",
        "text/images.txt": text.encode(),
        "text/points3D.txt": b"7 1 2 3 0 0 0 0.5 1 1\n",
        "sparse/0/cameras.bin": struct.pack("<QIiQQ3d", 1, 5, 0, 16, 12, 20, 8, 6),
        "sparse/0/images.bin": binary,
        "sparse/0/points3D.bin": struct.pack("<QQ3d3BdQII", 1, 7, 1, 2, 3, 0, 0, 0, 0.5, 1, 1, 1),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def put_json(folder, frames, **shared):
    frames = [{"file_path": "images/c.png", "transform_matrix": IDENTITY} | frame for frame in frames]
    (path := folder / "other.json").write_text(json.dumps(shared | {"frames": frames}))
    return path


@pytest.mark.parametrize("form", [*FORMS, "", "text", "sparse"])
def test_every_form_gives_the_same_cameras(project, form):
    capture = read_capture(project / form)
    assert ([view.name for view in capture.views], capture.notes) == (list(POSES), [])
    for index, view in enumerate(capture.views):
        assert np.allclose(view.camera.world_from_camera, POSES[view.name])
        assert astuple(view.camera.lens)[:6] == pytest.approx(astuple(LENS)[:6])
        assert (view.read() == index).all()
    if form.startswith(("text", "sparse")):
        assert capture.points.tolist() == [[1, 2, 3]]


def test_missing_and_unregistered_pictures_are_noted(project):
    (project / "images/c.png").rename(project / "images/d.png")
    assert "missing" in read_capture(project).notes[0]
    missing, unposed = read_capture(project / "text").notes
    assert missing.endswith("missing: 'c.png'") and unposed.endswith("no pose for 'd.png'")
    (project / "images/a b.png").unlink()
    with pytest.raises(InputError, match="only missing pictures"):
        read_capture(project)
    with pytest.raises(InputError, match="2 poses, but images/ has 1 pictures"):
        read_capture(project / "poses_bounds.npy")


def test_a_sideways_photo_is_read_as_its_pose_describes_it(project):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (16, 12)).save(project / "images/c.png", "JPEG", exif=exif)
    assert read_capture(project / "sparse").views[1].read().shape == (12, 16, 3)
    for width, height in [(16, 12), (12, 16)]:
        (view,) = read_capture(put_json(project, [{}], w=width, h=height, fl_x=20)).views
        assert view.read().shape == (height, width, 3)


def test_a_frames_own_intrinsics_win(project):
    frames = [{}, {"fl_x": 30, "k1": 0.1}, {"camera_angle_x": 2 * np.arctan(0.2)}]
    lenses = [view.camera.lens for view in read_capture(put_json(project, frames, fl_x=20, fl_y=21)).views]
    assert np.allclose([(lens.fx, lens.fy) for lens in lenses], [(20, 21), (30, 30), (40, 40)])
    assert [lens.distortion for lens in lenses] == [(), (0.1,), ()]


@pytest.mark.parametrize(("model", "count"), [("pinhole", 0), ("radtan", 5), ("radtan", 8), ("fisheye", 4)])
def test_written_cameras_are_read_back(project, model, count):
    lens = Lens(30, 20, 25, 26, 14, 11, model, tuple(np.arange(1, count + 1) / 100))
    write_transforms(project / "at.json", [("x.jpg", Camera(lens, POSES["c.png"]))])
    ((name, camera),) = read_poses(project / "at.json", read_capture(project))
    assert (name, camera.lens) == ("x.jpg", lens)
    assert np.allclose(camera.world_from_camera, POSES["c.png"])


def test_poses_without_a_lens_take_the_captures(project):
    poses = read_poses(put_json(project, [{}, {"w": 32, "h": 32}]), read_capture(project / "sparse"))
    assert [camera.lens for _, camera in poses] == [LENS, Lens.from_focal(32, 32, 40)]


def test_output_names_stay_in_their_folder_and_differ(project):
    names = {
        "./test/r_0": "r_0.png",
        "../../R_0.png": "R_0-3.png",
        "r_0-2.png": "r_0-2.png",
        "C:\\photos\\b.JPG": "b.JPG",
        "..": "0004.png",
        "/etc/.c.heic": "c.png",
        "t_0.5": "t_0.5.png",
        "d:\0.png": "d__.png",
    }
    path = put_json(project, [{"file_path": listed} for listed in names])
    assert [name for name, _ in read_poses(path, read_capture(project))] == list(names.values())


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ({"fl_x": None}, "no focal length"),
        ({"camera_angle_x": 50}, "radians"),
        ({"w": 16, "h": 16}, "16×12.*16×16"),
        ({"cx": 32, "cy": 24}, "give w and h"),
        ({"camera_model": "EQUIRECTANGULAR"}, "EQUIRECTANGULAR"),
        ({"transform_matrix": None}, "'transform_matrix' is missing"),
        ({"transform_matrix": np.diag([1, 1, -1, 1]).tolist()}, "mirrored"),
        ({"transform_matrix": POSES["c.png"].T.tolist()}, "last row"),
    ],
)
def test_mistakes_name_the_frame_and_the_cause(project, frame, cause):
    with pytest.raises(InputError, match=rf"other\.json: frame 1.*{cause}"):
        read_capture(put_json(project, [{}, frame], fl_x=20))


def test_a_cut_off_colmap_model_is_named(project):
    path = project / "sparse/0/images.bin"
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match=r"images\.bin is cut off"):
        read_capture(path)


@pytest.mark.filterwarnings("ignore")
@settings(seeded, max_examples=300)
@given(st.data())
def test_any_bytes(project, data):
    tables = ["text/cameras.txt", "text/points3D.txt", "sparse/0/cameras.bin", "sparse/0/points3D.bin"]
    path = project / data.draw(st.sampled_from([*FORMS, *tables]))
    good = path.read_bytes()
    path.write_bytes(data.draw(damaged(good)))
    try:
        with suppress(InputError):
            for view in read_capture(path).views:
                assert np.linalg.det(view.camera.rotation) == pytest.approx(1)
    finally:
        path.write_bytes(good)
