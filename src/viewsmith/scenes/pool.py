"""A cache on disk of rendered scenes, so that training pays for each only once."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.geometry import Array

Sample = dict[str, Array]
FINE_JPEG = (
    cv2.IMWRITE_JPEG_QUALITY,
    97,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
)
FINGERPRINT_SAMPLES = 3


def cache_folder() -> Path:
    return Path(os.environ.get("VIEWSMITH_CACHE") or Path.home() / ".cache" / "viewsmith")


class Pool:
    """Sample n is `draw(n)`, as it reads back from its file, whether or not that file was there before."""

    def __init__(self, name: str, draw: Callable[[int], Sample]) -> None:
        self.draw = draw
        # Named after its first samples, so that other settings or a changed generator get another folder.
        first = b"".join(_encode(draw(number)) for number in range(FINGERPRINT_SAMPLES))
        self.folder = cache_folder() / f"{name}-{version('viewsmith')}-{hashlib.sha256(first).hexdigest()[:12]}"

    def __getitem__(self, number: int) -> Sample:
        path = self.folder / f"{number}.safetensors"
        with suppress(OSError, SafetensorError):
            return _decode(path.read_bytes())
        content = _encode(self.draw(number))
        with suppress(InputError):  # a full or read-only cache only costs time
            write_bytes(path, content)
        return _decode(content)


def _encode(sample: Sample) -> bytes:
    """Colour pictures become JPEG, other uint8 maps PNG, and the rest stays as it is."""
    return safetensors.numpy.save(
        {
            name: np.ascontiguousarray(values)
            if values.dtype != np.uint8
            else cv2.imencode(*((".jpg", values, FINE_JPEG) if values.ndim == 3 else (".png", values)))[1]
            for name, values in sample.items()
        }
    )


def _decode(content: bytes) -> Sample:
    return {
        name: np.asarray(cv2.imdecode(values, cv2.IMREAD_UNCHANGED)) if values.dtype == np.uint8 else values
        for name, values in safetensors.numpy.load(content).items()
    }
