"""Folders of front views and the top views that go with them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2

from viewsmith.errors import InputError
from viewsmith.files.pictures import list_pictures, read_picture
from viewsmith.geometry import Array
from viewsmith.geometry.lens import SAME_SHAPE_TOLERANCE
from viewsmith.progress import note

Split = Literal["train", "test"]
SPLITS = "train", "test"
CAMERA_FILE = "camera.yaml"
CHECK_PICTURE = ".check.png"
GTA_TOP_VIEW = "_b"
AUTHORS_FOLDERS = {"front": "day_car_new", "bird": "day_car_gt", "homography": "day_car_homo"}
LAYOUTS = "front/ and bird/, N.jpg and N_b.jpg, or day_car_new/, day_car_homo/ and day_car_gt/"


@dataclass(frozen=True)
class Pair:
    front: Path
    bird: Path
    vehicles: Path | None = None
    homography: Path | None = None
    """The front view already warped, where the folder has that."""


@dataclass(frozen=True)
class PairFolder:
    pairs: list[Pair]
    camera_file: Path | None


def list_pairs(folder: Path, split: Split | None = None) -> PairFolder:
    """With no `split`, take the first that the folder has."""
    part = _split_folder(folder, split)
    views = _views(part)
    masks = _by_stem(part / "vehicles") if (part / "vehicles").is_dir() else {}
    pairs = [
        Pair(**{view: paths[stem] for view, paths in views.items()}, vehicles=masks.get(stem))
        for stem in views["front"]
        if all(stem in paths for paths in views.values())
    ]
    if not pairs:
        raise InputError(f"{part} has no pairs of pictures; it needs {LAYOUTS}, with matching names")
    paired = {pair.front.stem for pair in pairs}
    if lone := [path for paths in views.values() for stem, path in paths.items() if stem not in paired]:
        note(f"skipping pictures with no partner: {len(lone)}, such as {lone[0]}")
    places = [part, part.absolute().parent] if part.absolute().name in SPLITS else [part]
    files = [place / CAMERA_FILE for place in places]
    return PairFolder(pairs, next(filter(Path.is_file, files), None))


def list_photos(folder: Path) -> list[Path]:
    """Leave out the check picture that a calibration has put beside its camera file."""
    return [path for path in list_pictures(folder) if not path.name.endswith(CHECK_PICTURE)]


def read_at_size(path: Path, size: tuple[int, int]) -> Array:
    """Read one of a camera's pictures at the size of its first. Another shape would be another camera."""
    picture = read_picture(path)
    height, width = picture.shape[:2]
    if not same_shape((width, height), size):
        raise InputError(f"{path} is {width}×{height}, another shape than the first pair's {size[0]}×{size[1]}")
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= SAME_SHAPE_TOLERANCE


def _split_folder(folder: Path, split: Split | None) -> Path:
    present = [name for name in SPLITS if (folder / name).is_dir()]
    if not present:
        if split == "test" and folder.is_dir() and folder.absolute().name != split:
            note(f"{folder} has no test/ folder, so all its pairs are scored, also any that were trained on")
        return folder
    if split and split not in present:
        raise InputError(f"{folder} has {present[0]}/ but no {split}/; name {folder / present[0]} to use that")
    return folder / (split or present[0])


def _views(folder: Path) -> dict[str, dict[str, Path]]:
    """Each view's pictures, by the name that partners share."""
    for layout in {"front": "front", "bird": "bird"}, AUTHORS_FOLDERS:
        if any((folder / name).is_dir() for name in layout.values()):
            return {view: _by_stem(folder / name) for view, name in layout.items()}
    pictures = _by_stem(folder)
    fronts = {stem: path for stem, path in pictures.items() if not stem.endswith(GTA_TOP_VIEW)}
    birds = {stem.removesuffix(GTA_TOP_VIEW): path for stem, path in pictures.items() if stem not in fronts}
    return {"front": fronts, "bird": birds}


def _by_stem(folder: Path) -> dict[str, Path]:
    pictures: dict[str, Path] = {}
    for path in list_photos(folder):
        if (first := pictures.setdefault(path.stem, path)) != path:
            raise InputError(f"{first} and {path.name} differ only in extension; keep one of them")
    return pictures
