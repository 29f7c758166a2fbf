"""The .pt and .pt.gz files of the PyTorch ports.

torch-gqn's converter saves one Scene(frames, cameras) a file; wohlert's saves a list of such pairs.
"""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.reading import blaming
from viewsmith.files.records import unpickling
from viewsmith.files.records.scene import RecordScene
from viewsmith.geometry import Array


class PortShard(list[RecordScene]):
    def __init__(self, path: Path) -> None:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        # A damaged pickle can raise nearly anything.
        with blaming(path, Exception), opener(path, "rb") as file:
            saved = unpickling.load(file)
            self.is_batch = isinstance(saved, list)
            for index, pair in enumerate(saved if self.is_batch else [saved]):
                self.append(_scene(f"{path} (scene {index})", pair, self.is_batch))


def _scene(name: str, pair: Any, is_batch: bool) -> RecordScene:
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise InputError("it holds no GQN scene, which is a pair of frames and cameras")
    frames, cameras = map(unpickling.contents, pair)
    if isinstance(frames, np.ndarray):
        frames = _pictures(frames, is_batch)
    return RecordScene(name, np.asarray(cameras), frames)


def _pictures(frames: Array, is_batch: bool) -> Array:
    frames = frames.reshape(-1, *frames.shape[-3:])
    count, channels, height, width = frames.shape
    if channels == 3 and width != 3:
        # An early version of wohlert's converter relabelled the axes without moving the pixels.
        relabelled = is_batch and frames.dtype == np.uint8
        frames = frames.reshape(count, height, width, 3) if relabelled else frames.transpose(0, 2, 3, 1)
    if frames.shape[3] != 3:
        raise InputError("its frames are not RGB")
    if frames.dtype == np.uint8:
        return frames
    if not -0.01 < frames.min() <= frames.max() < 1.01:
        raise InputError("its frames are floats outside 0 to 1")
    return (frames.clip(0, 1) * 255).round().astype(np.uint8, order="C")
