"""Pictures and files, in the form in which a page takes them."""

import base64
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from viewsmith.bird.display import at_height
from viewsmith.files.pictures import encode_picture
from viewsmith.geometry import Array

Reply = dict[str, Any]
PICTURE_TYPES = {".jpg": "image/jpeg", ".png": "image/png"}


def picture_url(picture: Array, suffix: str = ".jpg") -> str:
    return _data_url(encode_picture(picture, suffix), PICTURE_TYPES[suffix])


def no_taller_than(picture: Array, height: int) -> Array:
    return at_height(picture, height) if len(picture) > height else picture


def download(name: str, write: Callable[[Path], None]) -> Reply:
    """Hand the browser what `write` makes. The browser saves it, so no request can choose a path here."""
    with TemporaryDirectory() as scratch:
        write(path := Path(scratch) / name)
        return {"name": name, "url": _data_url(path.read_bytes(), "application/octet-stream")}


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
