"""Still pictures. They are read upright, as 8-bit RGB, with transparency laid over white."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from viewsmith.errors import InputError, needs_extra
from viewsmith.files.atomic import write_bytes
from viewsmith.files.reading import blaming, list_names
from viewsmith.geometry import Array

MAX_PICTURE_PIXELS = 300_000_000
MAX_PICTURE_SIDE = 65_500
FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
MM_PER_EXIF_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

_ENCODER_OPTIONS = {
    ".png": [],  # OpenCV's defaults are its fastest
    ".jpg": [cv2.IMWRITE_JPEG_QUALITY, 95],
    ".jpeg": [cv2.IMWRITE_JPEG_QUALITY, 95],
    ".webp": [],  # lossless
    ".tif": [],
    ".tiff": [],
    ".bmp": [],
}
PICTURE_SUFFIXES = (*_ENCODER_OPTIONS, ".ppm", ".pgm", ".heic", ".heif")


def list_pictures(folder: Path) -> list[Path]:
    return [folder / name for name in list_names(folder, PICTURE_SUFFIXES)]


def read_picture(path: Path, *, upright: bool = True) -> Array:
    """Without `upright`, the EXIF orientation is ignored, as COLMAP ignores it."""
    with blaming(path):
        return decode_picture(path.read_bytes(), str(path), upright=upright)


def decode_picture(data: bytes, name: str, *, upright: bool = True) -> Array:
    with _header(io.BytesIO(data), name) as image:
        if image.mode == "F":
            raise InputError(f"{name} has floating-point pixels; save it with 8 or 16 bits")
        # OpenCV drops transparency and knows no HEIF; Pillow turns 16-bit grey white.
        if image.format == "HEIF" or (image.has_transparency_data and image.mode != "I;16"):
            rgba = (ImageOps.exif_transpose(image) if upright else image).convert("RGBA")
            return np.array(Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba).convert("RGB"))
        image.verify()
        flags = cv2.IMREAD_COLOR_RGB | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if picture is None:
            raise InputError(f"{name} is damaged or cut off")
        return picture


def picture_size(path: Path, *, upright: bool = True) -> tuple[int, int]:
    """Return the width and height of `read_picture`, without decoding."""
    with blaming(path), path.open("rb") as file, _header(file, str(path)) as image:
        # Pillow has already turned a TIFF's size.
        sideways = image.format != "TIFF" and _exif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if upright and sideways else image.size


def exif_focal_px(path: Path) -> float | None:
    """Return the focal length from its 35 mm equivalent, or else from the sensor's pixel pitch."""
    with blaming(path), path.open("rb") as file, _header(file, str(path)) as image:
        tags = _exif(image).get_ifd(ExifTags.IFD.Exif)

    def positive(tag: int) -> float:
        with suppress(KeyError, TypeError, ValueError):
            if 0 < (value := float(tags[tag])) < math.inf:
                return value
        return 0

    tag = ExifTags.Base
    if equivalent_mm := positive(tag.FocalLengthIn35mmFilm):
        return equivalent_mm * math.hypot(*image.size) / FULL_FRAME_DIAGONAL_MM
    unit_mm = MM_PER_EXIF_UNIT.get(tags.get(tag.FocalPlaneResolutionUnit, 2), math.inf)
    shot_side = max(positive(tag.ExifImageWidth), positive(tag.ExifImageHeight)) or max(image.size)
    focal_px = positive(tag.FocalLength) * positive(tag.FocalPlaneXResolution) / unit_mm
    return focal_px * max(image.size) / shot_side or None


def check_picture_size(width: int, height: int) -> None:
    if max(width, height) > MAX_PICTURE_SIDE or width * height > MAX_PICTURE_PIXELS:
        raise InputError(
            f"{width}×{height} pixels is past the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels "
            f"and {MAX_PICTURE_SIDE:,} a side"
        )


def check_picture_suffix(path: Path) -> None:
    if not can_write_picture(path.suffix):
        raise InputError(f"{path}: a picture's name must end in {', '.join(_ENCODER_OPTIONS)}")


def can_write_picture(suffix: str) -> bool:
    return suffix.lower() in _ENCODER_OPTIONS


def encode_picture(picture: Array, suffix: str) -> bytes:
    """Encode uint8 RGB, uint8 grey or uint16 grey."""
    assert picture.dtype in (np.uint8, np.uint16), picture.dtype
    suffix = suffix.lower()
    check_picture_suffix(Path(f"picture{suffix}"))
    if picture.dtype == np.uint16 and suffix not in (".png", ".tif", ".tiff"):
        raise InputError(f"{suffix} cannot hold 16 bits; use .png or .tif")
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    encoded, data = cv2.imencode(suffix, pixels, _ENCODER_OPTIONS[suffix])
    if not encoded:
        raise InputError(f"{suffix} cannot hold {picture.shape[1]}×{picture.shape[0]} pixels; use .png")
    return data.tobytes()


def write_picture(path: Path, picture: Array) -> None:
    check_picture_suffix(path)
    with blaming(path):
        data = encode_picture(picture, path.suffix)
    write_bytes(path, data)


def write_indexed(path: Path, indices: Array, palette: ArrayLike) -> None:
    """Write an 8-bit indexed PNG. The palette has one RGB row for each index."""
    image, data = Image.fromarray(indices.astype(np.uint8)), io.BytesIO()
    # With a short palette, Pillow would write fewer bits.
    image.putpalette(np.asarray(palette, np.uint8).tobytes().ljust(256 * 3, b"\0"))
    image.save(data, "PNG", compress_level=1)
    write_bytes(path, data.getvalue())


@contextmanager
def _header(file: IO[bytes], name: str) -> Iterator[ImageFile]:
    # Pillow's parsers report damage through most of the built-in exceptions.
    with blaming(name, Exception):
        image = _identify(file, name)
        check_picture_size(*image.size)
        yield image


def _identify(file: IO[bytes], name: str) -> ImageFile:
    """Do as `Image.open`, which refuses a 200-megapixel photo unless a process-wide limit is changed."""
    start = file.read(12)
    plugins: list[type[ImageFile]] = [JpegImageFile, PngImageFile, TiffImageFile, BmpImageFile, PpmImageFile]
    if start[8:] == b"WEBP":
        plugins = [WebPImageFile]
    elif start[4:8] == b"ftyp" and start[8:] in HEIF_BRANDS:
        with needs_extra("heic", "reading HEIC"):
            from pillow_heif import HeifImageFile
        plugins = [HeifImageFile]
    for plugin in plugins:
        file.seek(0)
        with suppress(SyntaxError):
            return plugin(file)
    raise InputError(f"{name} is damaged, or is no JPEG, PNG, WebP, TIFF, BMP, PPM or HEIC picture")


def _exif(image: ImageFile) -> Image.Exif:
    """The PNG plugin's own method would decode the whole picture."""
    return Image.Image.getexif(image)
