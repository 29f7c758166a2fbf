"""A cache on disk of rendered scenes, so that training pays for each only once."""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
import simplejpeg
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
REST = ".rest"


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
        with suppress(OSError, SafetensorError, zlib.error, ValueError):
            return _decode(path.read_bytes())
        content = _encode(self.draw(number))
        with suppress(InputError):  # a full or read-only cache only costs time
            write_bytes(path, content)
        return _decode(content)


def _encode(sample: Sample) -> bytes:
    """Colour pictures become JPEG. The rest is deflated, which reads back several times faster than PNG."""
    pictures = {
        name: cv2.imencode(".jpg", values, FINE_JPEG)[1]
        for name, values in sample.items()
        if values.dtype == np.uint8 and values.ndim == 3
    }
    rest = safetensors.numpy.save({name: np.ascontiguousarray(sample[name]) for name in sample.keys() - pictures})
    return safetensors.numpy.save(pictures | {REST: np.frombuffer(zlib.compress(rest), np.uint8)})


def _decode(content: bytes) -> Sample:
    parts = safetensors.numpy.load(content)
    rest = safetensors.numpy.load(zlib.decompress(parts.pop(REST).data))
    return rest | {name: simplejpeg.decode_jpeg(jpeg, "BGR") for name, jpeg in parts.items()}
