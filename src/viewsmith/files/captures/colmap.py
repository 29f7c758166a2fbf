"""COLMAP's sparse models, as text or binary. Its camera axes and pixel centres are ours."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.captures.capture import (
    MAX_BYTES,
    PICTURE_FOLDERS,
    Capture,
    capture_of,
    find_picture,
    some_of,
    view_of,
)
from viewsmith.files.pictures import list_pictures
from viewsmith.files.reading import MALFORMED, blaming, natural_order, read_text
from viewsmith.files.rotations import from_quaternion, rigid_pose
from viewsmith.geometry import Array, Lens, LensModel


class _Model(NamedTuple):
    name: str
    focals: int
    coefficients: int
    lens: LensModel


class _Image(NamedTuple):
    name: str
    camera_id: int
    pose: Array
    """camera_from_world, as a quaternion (w, x, y, z) and a translation."""


MODELS = {
    0: _Model("SIMPLE_PINHOLE", 1, 0, "pinhole"),
    1: _Model("PINHOLE", 2, 0, "pinhole"),
    2: _Model("SIMPLE_RADIAL", 1, 1, "radtan"),
    3: _Model("RADIAL", 1, 2, "radtan"),
    4: _Model("OPENCV", 2, 4, "radtan"),
    5: _Model("OPENCV_FISHEYE", 2, 4, "fisheye"),
    6: _Model("FULL_OPENCV", 2, 8, "radtan"),
    8: _Model("SIMPLE_RADIAL_FISHEYE", 1, 1, "fisheye"),
    9: _Model("RADIAL_FISHEYE", 1, 2, "fisheye"),
}
FILE_NAMES = [f"{table}{suffix}" for table in ("cameras", "images", "points3D") for suffix in (".bin", ".txt")]


def find_model(folder: Path) -> Path | None:
    """Return the images file of the model in this project, sparse or model folder."""
    places = ("", "sparse/0", "sparse", "0", "colmap/sparse/0")
    files = (folder / place / name for place in places for name in ("images.bin", "images.txt"))
    return next((path for path in files if path.is_file()), None)


def read_colmap(model_file: Path) -> Capture:
    images_file = model_file.with_stem("images")
    lenses = dict(_table(model_file.with_stem("cameras"), _binary_camera, _text_cameras))
    images = sorted(_table(images_file, _binary_image, _text_images), key=lambda image: natural_order(image.name))
    points_file = model_file.with_stem("points3D")
    points = np.array(_table(points_file, _binary_point, _text_points) if points_file.exists() else [])
    points = points.reshape(-1, 3)[np.isfinite(points.reshape(-1, 3)).all(axis=1)]
    views, missing = [], []
    with blaming(images_file, *MALFORMED):
        folder = _picture_folder(images_file, images)
        for name, camera_id, pose in images:
            if camera_id not in lenses:
                raise InputError(f"{name!r} has camera {camera_id}, which the model does not list")
            if path := find_picture(folder, name):
                axes = from_quaternion(pose[:4]).T
                views.append(view_of(path, lenses[camera_id], rigid_pose(axes, -axes @ pose[4:]), upright=False))
            else:
                missing.append(name)
    capture = capture_of(images_file, views, missing, points if len(points) else None)
    posed = {view.path for view in views}
    if unposed := [path.name for path in list_pictures(folder) if path not in posed]:
        capture.notes.append(f"{images_file} has no pose for {some_of(unposed)}")
    return capture


def _picture_folder(images_file: Path, images: list[_Image]) -> Path:
    roots = images_file.resolve().parents[:4]
    folders = [root / name for name in (*PICTURE_FOLDERS, "input", "") for root in roots]
    found = (
        folder for folder in folders if folder.is_dir() and any(find_picture(folder, image.name) for image in images)
    )
    return next(found, folders[0])


def _table[Row](
    path: Path, binary_row: Callable[[BinaryIO], Row], text_rows: Callable[[Iterator[str]], Iterator[Row]]
) -> list[Row]:
    with blaming(path, *MALFORMED):
        if path.suffix == ".txt":
            lines = (line.strip() for line in read_text(path, MAX_BYTES).split("\n"))
            return list(text_rows(line for line in lines if line and not line.startswith("#")))
        with path.open("rb") as file:
            rows = [binary_row(file) for _ in range(*_unpack(file, "Q"))]
            if file.tell() != path.stat().st_size:
                raise InputError(f"{path} is cut off or damaged")
            return rows


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
    except struct.error:
        raise InputError("it is cut off or damaged") from None


def _model(key: int | str) -> _Model:
    for number, model in MODELS.items():
        if key in (number, model.name):
            return model
    raise InputError(f"its camera model {key!r} is not read; undistort with `colmap image_undistorter`")


def _lens(model: _Model, width: int, height: int, values: tuple[float, ...]) -> Lens:
    if len(values) != model.focals + 2 + model.coefficients:
        raise InputError(f"a {model.name} camera cannot have {len(values)} parameters")
    cx, cy, *distortion = values[model.focals :]
    return Lens(width, height, values[0], values[model.focals - 1], cx, cy, model.lens, tuple(distortion))


def _binary_camera(file: BinaryIO) -> tuple[int, Lens]:
    camera_id, number, width, height = _unpack(file, "IiQQ")
    model = _model(number)
    return camera_id, _lens(model, width, height, _unpack(file, f"{model.focals + 2 + model.coefficients}d"))


def _binary_image(file: BinaryIO) -> _Image:
    _, *pose, camera_id = _unpack(file, "I7dI")
    name = b"".join(iter(lambda: _unpack(file, "c")[0], b"\0"))
    file.seek(24 * _unpack(file, "Q")[0], 1)
    return _Image(name.decode(errors="surrogateescape"), camera_id, np.array(pose))


def _binary_point(file: BinaryIO) -> list[float]:
    *position, track_length = _unpack(file, "8x3d11xQ")
    file.seek(8 * track_length, 1)
    return position


def _text_cameras(lines: Iterator[str]) -> Iterator[tuple[int, Lens]]:
    for line in lines:
        camera_id, name, width, height, *values = line.split()
        yield int(camera_id), _lens(_model(name), int(width), int(height), tuple(map(float, values)))


def _text_images(lines: Iterator[str]) -> Iterator[_Image]:
    """Each image's second line may be empty or absent. It is told apart by ending in a number, not a name."""
    for line in lines:
        if not line.rsplit(maxsplit=1)[-1].removeprefix("-").isdigit():
            *values, camera_id, name = line.split(maxsplit=9)
            if len(values) != 8:
                raise InputError(f"the line that starts {line[:30]!r} is no image")
            yield _Image(name, int(camera_id), np.array(values[1:], float))


def _text_points(lines: Iterator[str]) -> Iterator[list[float]]:
    for line in lines:
        _, x, y, z, *_ = line.split(maxsplit=4)
        yield [float(x), float(y), float(z)]
