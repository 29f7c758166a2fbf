"""One scene of a GQN data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import simplejpeg

from viewsmith.errors import InputError
from viewsmith.geometry import Array


@dataclass(frozen=True, eq=False)
class RecordScene:
    name: str
    poses: Array
    """N×5 float32, as stored: x, y, z, yaw, pitch."""
    frames: Sequence[bytes] | Array = field(repr=False)
    """N JPEGs, or uint8 N×H×W×3."""

    def __post_init__(self) -> None:
        if not len(self.frames) or self.poses.size != 5 * len(self.frames):
            raise InputError(
                f"{self.name} has {len(self.frames)} frames and {self.poses.size} camera values; "
                "a GQN scene has five for each frame"
            )
        if not np.isfinite(self.poses).all():
            raise InputError(f"{self.name} has a camera value that is not a finite number")
        object.__setattr__(self, "poses", self.poses.astype(np.float32).reshape(-1, 5))

    def pictures(self, indices: Iterable[int] | None = None) -> Array:
        """Decode these frames, or all, to uint8 n×H×W×3."""
        indices = list(range(len(self.frames)) if indices is None else indices)
        if isinstance(self.frames, np.ndarray):
            return self.frames[indices]
        pictures = [self._decode(index) for index in indices]
        if len({picture.shape for picture in pictures}) > 1:
            raise InputError(f"{self.name} has frames of different sizes")
        return np.array(pictures, np.uint8)

    def _decode(self, index: int) -> Array:
        """OpenCV gives the same pixels, but its set-up for each takes as long as decoding 64×64."""
        try:
            return simplejpeg.decode_jpeg(self.frames[index])
        except ValueError as error:
            raise InputError(f"{self.name}: frame {index} cannot be decoded") from error
