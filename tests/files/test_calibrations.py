import json
from contextlib import suppress
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from files.damage import damaged, seeded
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from viewsmith.errors import InputError
from viewsmith.files.calibrations import read_calibration, write_camera_file
from viewsmith.geometry import Lens, Mount, TopViewPlacement

K = [[500, 0, 319.5], [0, 510, 239.5], [0, 0, 1]]
FLAT_K = np.ravel(K).tolist()
D = (-0.1, 0.02, 1e-5, 0.002, 0.003)
PROJECTION = "500 0 319.5 45 0 510 239.5 0 0 0 1 0"
PINHOLE = Lens(640, 480, 500, 510, 320, 240)
RADTAN = Lens(640, 480, 500, 510, 320, 240, "radtan", D)
FISHEYE = Lens(640, 480, 500, 510, 320, 240, "fisheye", D[:4])
MOUNT = Mount(1.5, 10, -4, 120)
VEHICLE_FROM_ROAD = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])


def opencv(suffix, distortion=D, **more):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    matrices = {"Camera_Matrix": np.array(K, float), "Distortion_Coefficients": np.array([distortion])}
    for key, value in {"image_Width": 640, "image_Height": 480, **matrices, **more}.items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def kalibr(name, model="equidistant"):
    return (
        f"{name}:\n  camera_model: pinhole\n  intrinsics: [500, 510, 319.5, 239.5]\n"
        f"  resolution: [640, 480]\n  distortion_model: {model}\n  distortion_coeffs: {list(D[:4])}\n"
    )


def nuscenes(token, mount):
    rotation = Rotation.from_matrix(VEHICLE_FROM_ROAD @ mount.world_from_camera[:3, :3])
    wxyz = np.roll(rotation.as_quat(), 1).tolist()
    return {"token": token, "translation": [1, 0, mount.height_m], "rotation": wxyz, "camera_intrinsic": K}


def cam2bev(yaw, pitch, roll):
    return f"fx: 500\nfy: 510\npx: 319.5\npy: 239.5\nyaw: {yaw}\npitch: {pitch}\nroll: {roll}\nZCam: 1.5\n"


ROS = f"""image_width: 640
image_height: 480
camera_name: 0815
camera_matrix: {{rows: 3, cols: 3, data: {FLAT_K}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {list(D)}}}
projection_matrix: {{rows: 3, cols: 4, data: [450, 0, 319.5, 0, 0, 460, 239.5, 0, 0, 0, 1, 0]}}
"""
KITTI_RAW = f"""calib_time: 09-Jan-2012 13:57:47
S_02: 6.4e+02 4.8e+02
K_02: {" ".join(map(str, FLAT_K))}
D_02: {" ".join(map(str, D))}
S_rect_02: 640 480
P_rect_02: {PROJECTION}
"""
CITYSCAPES = {
    "intrinsic": {"fx": 500, "fy": 510, "u0": 319.5, "v0": 239.5},
    "extrinsic": {"z": 1.5, "pitch": np.radians(10), "roll": np.radians(-4), "yaw": np.radians(120)},
}
OWN = "format_version: 1\nlens: {width: 640, height: 480, fx: 500, fy: 510, cx: 320, cy: 240}\n"
FILES = {
    "opencv yaml": (opencv(".yaml"), RADTAN, None),
    "opencv 3 yaml": ("%YAML:1.0\n" + opencv(".yaml").split("---\n")[1], RADTAN, None),
    "opencv xml": (opencv(".xml"), RADTAN, None),
    "opencv json": (opencv(".json"), RADTAN, None),
    "opencv fisheye": (opencv(".xml", D[:4], fisheye_model=1), FISHEYE, None),
    "ros": (ROS, RADTAN, None),
    "ros topic": (f"height: 480\nwidth: 640\nD: {list(D)}\nK: {FLAT_K}\n---\n", RADTAN, None),
    "kalibr": (kalibr("cam0"), FISHEYE, None),
    "kitti": (f"P0: {PROJECTION.replace('500', '400')}\nP2: {PROJECTION}\nR_rect 1 0 0\n", PINHOLE, None),
    "kitti without colons": (f"P2 {PROJECTION}  \n", PINHOLE, None),
    "kitti raw": (KITTI_RAW, PINHOLE, None),
    "cityscapes": (json.dumps(CITYSCAPES), PINHOLE, MOUNT),
    "cityscapes flat": (json.dumps(CITYSCAPES["intrinsic"] | CITYSCAPES["extrinsic"]), PINHOLE, MOUNT),
    "nuscenes": (json.dumps([{"camera_intrinsic": []}, nuscenes("a", MOUNT)]), PINHOLE, MOUNT),
    "cam2bev": (cam2bev(0, 5, 0), PINHOLE, Mount(1.5, 5)),
    # Pitching the vehicle's nose down dips the right side of a camera that looks left.
    "cam2bev sideways": (cam2bev(90, 5, 0), PINHOLE, Mount(1.5, 0, 5, 90)),
    "own": (OWN + "mount: {height_m: 0.18}", PINHOLE, Mount(0.18)),
}


@pytest.fixture
def read(tmp_path):
    def read(text, *options):
        (path := tmp_path / "camera.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_calibration(path, *options)

    return read


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize("family", FILES)
def test_each_family_gives_its_numbers(read, family, saved_on_windows):
    text, lens, mount = FILES[family]
    calibration = read("\ufeff" + text.replace("\n", "\r\n") if saved_on_windows else text)
    assert calibration.lens_for(640, 480) == lens
    assert (calibration.mount and astuple(calibration.mount)) == (mount and pytest.approx(astuple(mount)))


def test_our_own_file_round_trips(tmp_path):
    top_view = TopViewPlacement(np.float64(0.1), 96, 360.5)
    write_camera_file(path := tmp_path / "camera.yaml", FISHEYE, MOUNT, top_view)
    calibration = read_calibration(path)
    assert (calibration.lens_for(640, 480), calibration.mount, calibration.top_view) == (
        FISHEYE,
        MOUNT,
        top_view,
    )


def test_a_stated_size_is_rescaled_to_the_same_shape_only(read):
    assert read(ROS).lens_for(320, 240) == RADTAN.resized(320, 240)
    with pytest.raises(InputError, match=r"camera\.yaml: .*640×360.*640×480"):
        read(ROS).lens_for(640, 360)


def test_a_file_without_a_size_notices_a_resized_picture(read):
    kitti = read("P2: 721.5377 0 609.5593 0 0 721.5377 172.854 0 0 0 1 0")
    assert kitti.lens_for(1242, 376).fx == kitti.lens_for(1224, 370).fx == 721.5377
    assert kitti.lens_for(621, 188).fx == pytest.approx(721.5377 / 2)
    for calibration in (kitti, read(f"P2: {PROJECTION}")):
        with pytest.raises(InputError, match="resized or cropped"):
            calibration.lens_for(320, 240)


def test_the_user_chooses_among_cameras(read):
    rig = kalibr("cam0", "radtan") + kalibr("cam1")
    assert read(rig, "CAM1").lens == FISHEYE
    assert read(KITTI_RAW, "2-raw").lens == RADTAN
    assert read(ROS, "0815").lens == RADTAN
    with pytest.raises(InputError, match="2 cameras; choose with --camera-name from cam0, cam1"):
        read(rig)
    buried = nuscenes("buried", Mount(1, yaw_deg=170)) | {"translation": [0, 0, -1]}
    sensors = json.dumps([nuscenes("side", MOUNT), nuscenes("front", Mount(2)), buried])
    assert read(sensors, "front").mount == Mount(2)
    with pytest.raises(InputError, match=r"no camera called back.* front \(yaw 0°\), side \(yaw 120°\)"):
        read(sensors, "back")
    stereo = opencv(".yaml", M2=np.array(K, float), D2=np.array([D])).replace("Camera_Matrix", "M1")
    assert read(stereo.replace("Distortion_Coefficients", "D1"), "2").lens == RADTAN


def test_the_user_settles_the_lens_model(read):
    assert read(opencv(".yaml", D[:4]), None, "fisheye").lens == FISHEYE
    assert read(ROS, None, "pinhole").lens == Lens(640, 480, 450, 460, 320, 240)
    with pytest.raises(InputError, match="radtan, but --lens says fisheye"):
        read(ROS, None, "fisheye")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no OpenCV"),
        (b"\xff\xd8\xff", "not UTF-8"),
        ("[" * 100_000, "cannot be parsed"),
        (opencv(".yaml", D[:4]), "--lens fisheye or --lens radtan"),
        (opencv(".yaml", (0.1,) * 12), "12 distortion coefficients"),
        (opencv(".yaml", xi=1.1), "omnidirectional"),
        (ROS.replace(str(FLAT_K), str(np.transpose(K).ravel().tolist())), "not of the form"),
        (ROS.replace("image_height: 480\n", ""), "'image_height' is missing"),
        (ROS + "image_width: 320", "given twice"),
        (kalibr("cam0", "fov"), "lens model 'fov'"),
        (f"P2: {PROJECTION[:-4]}", "10 values, not 12"),
        (cam2bev(0, 90, 90), "no forward camera"),
        (cam2bev(0, "1,5", 0), "pitch has a value that is not a number"),
        (OWN.replace("fx: 500", "fx: 4"), "not millimetres"),
        (OWN.replace("version: 1", "version: 2"), "newer viewsmith"),
        (OWN + "mount: {height_m: 1, pitch: 5}", "'pitch' is not one of"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_name_the_file_and_the_cause(read, text, cause):
    with pytest.raises(InputError, match=rf"camera\.yaml.*{cause}"):
        read(text)


@settings(seeded, max_examples=300)
@given(st.one_of([damaged(text.encode()) for text, *_ in FILES.values()]))
def test_any_bytes(read, data):
    with suppress(InputError):
        assert read(data).lens_for(640, 480).fx > 0
