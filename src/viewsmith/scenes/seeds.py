"""Random streams that never overlap between worlds, splits or samples."""

import colorsys
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from viewsmith.geometry import Array

Split = Literal["train", "test"]
Rng = np.random.Generator


def stream(purpose: str, *numbers: int) -> Rng:
    return np.random.default_rng([zlib.crc32(purpose.encode()), *numbers])


def pick[T](rng: Rng, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def random_colour(
    rng: Rng,
    hue: Sequence[float] = (0, 1),
    saturation: Sequence[float] = (0, 1),
    value: Sequence[float] = (0.1, 1),
) -> Array:
    h, s, v = (rng.uniform(low, high) for low, high in (hue, saturation, value))
    return np.array(colorsys.hsv_to_rgb(h % 1, s, v))


def shuffled_index(seed: int, position: int, count: int) -> int:
    """Return what stands at `position` in an endless run of shuffles of range(count)."""
    epoch, place = divmod(position, count)
    return int(_permutation(seed, epoch, count)[place])


@lru_cache(maxsize=4)
def _permutation(seed: int, epoch: int, count: int) -> Array:
    return stream("shuffle", seed, epoch).permutation(count)
