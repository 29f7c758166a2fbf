"""Posed pictures, whatever program posed them."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from viewsmith.errors import InputError
from viewsmith.files.pictures import PICTURE_SUFFIXES, picture_size, read_picture
from viewsmith.files.reading import blaming
from viewsmith.geometry import Array, Camera, Lens

MAX_BYTES = 2_000_000_000
PICTURE_FOLDERS = ("images", "images_2", "images_4", "images_8")
MOST_NAMES_LISTED = 3


@dataclass(frozen=True, eq=False)
class View:
    name: str
    camera: Camera
    """Its lens has the picture's size."""
    path: Path
    upright: bool = True
    """False where the pose describes the pixels as stored, before any EXIF rotation."""

    def read(self) -> Array:
        return read_picture(self.path, upright=self.upright)


@dataclass(frozen=True, eq=False)
class Capture:
    views: list[View]
    points: Array | None = None
    """N×3 points on the scene's surfaces, if the capture has any."""
    notes: list[str] = field(default_factory=list)


def view_of(path: Path, lens: Lens, world_from_camera: Array, *, upright: bool) -> View:
    """Scale the lens to the picture. `upright` gives way where it would turn the picture across the lens."""
    width, height = picture_size(path, upright=upright)
    if (width - height) * (lens.width - lens.height) < 0:
        upright = not upright
        width, height = picture_size(path, upright=upright)
    with blaming(path):
        return View(path.name, Camera(lens.for_picture(width, height), world_from_camera), path, upright)


def listed_path(text: str) -> PurePosixPath:
    return PurePosixPath(text.replace("\\", "/"))


def find_picture(folder: Path, listed: str) -> Path | None:
    path = folder / listed_path(listed)
    suffixes = ("", *PICTURE_SUFFIXES, *(suffix.upper() for suffix in PICTURE_SUFFIXES))
    return next((found for suffix in suffixes if (found := Path(f"{path}{suffix}")).is_file()), None)


def capture_of(source: Path, views: list[View], missing: list[str], points: Array | None = None) -> Capture:
    if not views:
        raise InputError(
            f"{source} lists " + (f"only missing pictures: {some_of(missing)}" if missing else "no pictures")
        )
    notes = [f"{source} lists pictures that are missing: {some_of(missing)}"] if missing else []
    return Capture(views, points, notes)


def some_of(names: list[str]) -> str:
    more = len(names) - MOST_NAMES_LISTED
    return ", ".join(map(repr, names[:MOST_NAMES_LISTED])) + (f" and {more} more" if more > 0 else "")
