"""transforms.json, as Blender's NeRF scenes, instant-ngp and nerfstudio write it.

Its cameras look along -z with y up; its pixel centres are at +0.5, like ours.
"""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.files.captures.capture import (
    MAX_BYTES,
    Capture,
    View,
    capture_of,
    find_picture,
    listed_path,
    view_of,
)
from viewsmith.files.pictures import PICTURE_SUFFIXES, can_write_picture, check_picture_size, picture_size
from viewsmith.files.reading import MALFORMED, blaming, read_text
from viewsmith.files.rotations import rigid_pose
from viewsmith.geometry import Array, Camera, Lens

Frame = dict[str, Any]

FLIP_Y_AND_Z = np.array([1, -1, -1, 1])
FOCAL_KEYS = ("fl_x", "fl_y", "camera_angle_x", "camera_angle_y")
RADTAN_KEYS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
FISHEYE_KEYS = ("k1", "k2", "k3", "k4")
RADTAN_MODELS = ("OPENCV", "FULL_OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL")
MAX_STEM_CHARACTERS = 60


def read_transforms(path: Path) -> Capture:
    views, missing = [], []
    for index, frame in enumerate(_frames(path)):
        with blaming(f"{path}: frame {index}", *MALFORMED, fault="is not valid"):
            if picture := find_picture(path.parent, frame["file_path"]):
                views.append(_view(picture, frame))
            else:
                missing.append(frame["file_path"])
    return capture_of(path, views, missing)


def read_poses(path: Path, like: Capture) -> list[tuple[str, Camera]]:
    """Read cameras that need no pictures, each with a file name of its own. `like` fills in their lenses."""
    names, cameras, usual = [], [], like.views[0].camera.lens
    for index, frame in enumerate(_frames(path)):
        with blaming(f"{path}: frame {index}", *MALFORMED, fault="is not valid"):
            size = _stated_size(frame) or (usual.width, usual.height)
            check_picture_size(*size)
            lens = _lens(frame, *size) if frame.keys() & FOCAL_KEYS else _same_width_of_view(usual, *size)
            cameras.append(Camera(lens, _pose(frame)))
            names.append(_safe_name(frame.get("file_path", ""), index))
    if not cameras:
        raise InputError(f"{path} lists no poses")
    return list(zip(_distinct(names), cameras, strict=True))


def write_transforms(path: Path, named_cameras: Iterable[tuple[str, Camera]], extras: Frame | None = None) -> None:
    frames = [_frame(name, camera) for name, camera in named_cameras]
    # nerfstudio looks for the model at the top only.
    shared = {"camera_model": frames[0]["camera_model"]} if frames else {}
    write_bytes(path, json.dumps((extras or {}) | shared | {"frames": frames}, indent=1, default=float).encode())


def _frames(path: Path) -> list[Frame]:
    """Return each frame with the file's shared values under its own."""
    with blaming(path, *MALFORMED, fault="is no transforms.json"):
        shared = json.loads(read_text(path, MAX_BYTES))
        if not isinstance(shared, dict) or not isinstance(shared.get("frames"), list):
            raise InputError(f"{path} has no list of frames, so it is no transforms.json")
        unfocused = {key: value for key, value in shared.items() if key not in FOCAL_KEYS}
        frames = [(unfocused if frame.keys() & FOCAL_KEYS else shared) | frame for frame in shared["frames"]]
        return [{key: value for key, value in frame.items() if value is not None} for frame in frames]


def _view(picture: Path, frame: Frame) -> View:
    stated = _stated_size(frame)
    lens = _lens(frame, *(stated or picture_size(picture)))
    if not stated and abs(lens.cx / lens.width - 0.5) > 0.2:
        raise InputError(f"cx is far from the middle of {picture.name}; if that was resized, give w and h")
    return view_of(picture, lens, _pose(frame), upright=True)


def _stated_size(frame: Frame) -> tuple[int, int] | None:
    return (round(float(frame["w"])), round(float(frame["h"]))) if frame.keys() & {"w", "h"} else None


def _pose(frame: Frame) -> Array:
    matrix = np.array(frame["transform_matrix"], float)
    if matrix.shape not in ((4, 4), (3, 4)) or not np.allclose(matrix[3:], (0, 0, 0, 1), atol=1e-4):
        raise InputError("transform_matrix must be 4×4, with 0 0 0 1 as its last row")
    return rigid_pose((matrix * FLIP_Y_AND_Z)[:3, :3], matrix[:3, 3])


def _lens(frame: Frame, width: int, height: int) -> Lens:
    sides = {"camera_angle_x": width, "camera_angle_y": height}
    focals = [float(frame[key]) for key in ("fl_x", "fl_y") if key in frame]
    focals = focals or [_focal(frame, key, side) for key, side in sides.items() if key in frame]
    if not focals:
        raise InputError("it has no focal length: give fl_x or camera_angle_x")
    centre = float(frame.get("cx", width / 2)), float(frame.get("cy", height / 2))
    lens = Lens(width, height, focals[0], focals[-1], *centre)
    if "distortion_params" in frame:
        frame = frame | dict(zip((*FISHEYE_KEYS, "p1", "p2"), frame["distortion_params"], strict=True))
    model = frame.get("camera_model", "OPENCV")
    if model == "OPENCV_FISHEYE" or frame.get("is_fisheye"):
        return replace(lens, model="fisheye", distortion=tuple(float(frame.get(key, 0)) for key in FISHEYE_KEYS))
    if model not in RADTAN_MODELS:
        raise InputError(f"the camera_model {model!r} is not one of {', '.join(RADTAN_MODELS)}, OPENCV_FISHEYE")
    distortion = np.trim_zeros([float(frame.get(key, 0)) for key in RADTAN_KEYS], "b")
    if len(distortion) > 5 and model != "FULL_OPENCV":
        raise InputError("k4 is ambiguous unless camera_model is FULL_OPENCV or OPENCV_FISHEYE")
    return replace(lens, model="radtan", distortion=tuple(distortion)) if distortion else lens


def _focal(frame: Frame, key: str, side: int) -> float:
    if not 0 < (angle := float(frame[key])) < math.pi:
        raise InputError(f"{key} is {angle:g}, but must be in radians, between 0 and 3.14")
    return side / 2 / math.tan(angle / 2)


def _same_width_of_view(lens: Lens, width: int, height: int) -> Lens:
    scale = width / lens.width
    cy = height / 2 + (lens.cy - lens.height / 2) * scale
    return replace(lens.resized(width, height), fy=lens.fy * scale, cy=cy)


def _safe_name(listed: str, index: int) -> str:
    name = listed_path(re.sub(r'[\x00-\x1f\ud800-\udfff<>:"|?*]', "_", listed)).name
    stem, suffix = Path(name).stem, Path(name).suffix
    if not can_write_picture(suffix):
        stem, suffix = stem if suffix.lower() in (*PICTURE_SUFFIXES, ".exr") else name, ".png"
    return (stem.strip(". ")[:MAX_STEM_CHARACTERS] or f"{index:04}") + suffix


def _distinct(names: list[str]) -> list[str]:
    """Number the repeats, comparing as disks that ignore case do."""
    taken, copies, distinct = {name.casefold() for name in names}, dict[str, int](), []
    for name in names:
        key, path = name.casefold(), Path(name)
        while key in copies and name.casefold() in taken:
            copies[key] += 1
            name = f"{path.stem}-{copies[key]}{path.suffix}"
        copies.setdefault(key, 1)
        taken.add(name.casefold())
        distinct.append(name)
    return distinct


def _frame(name: str, camera: Camera) -> Frame:
    lens = camera.lens
    model = "FULL_OPENCV" if any(lens.distortion[5:]) else "OPENCV"
    return {
        "file_path": name,
        "transform_matrix": (camera.world_from_camera * FLIP_Y_AND_Z).tolist(),
        "camera_model": "OPENCV_FISHEYE" if lens.model == "fisheye" else model,
        **{"w": lens.width, "h": lens.height, "fl_x": lens.fx, "fl_y": lens.fy, "cx": lens.cx, "cy": lens.cy},
        **dict(zip(FISHEYE_KEYS if lens.model == "fisheye" else RADTAN_KEYS, lens.distortion, strict=False)),
    }
