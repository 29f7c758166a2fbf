"""The models that `bird` can run. PyTorch is imported only for those that need it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from viewsmith.bird.result import Drawn
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, GroundGrid

DEFAULT_MODEL = "flat"


class TopViewModel(Protocol):
    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        """Draw a batch of one camera's pictures on `warp`'s grid."""


class Flat:
    """Takes all that the camera sees for ground."""

    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        return [Drawn(warp(picture), warp.valid.astype(np.uint8), []) for picture in pictures]


def load_model(name: str | Path, grid: GroundGrid) -> TopViewModel:
    if str(name) == "flat":
        return Flat()
    file = read_model(name, also=["flat"])
    if file.kind == "bridgegan":
        from viewsmith.bird.bridgegan.inference import Translator

        return Translator(file, grid)
    raise InputError(f"{name} is a {file.kind} model, which does not draw top views")
