"""The models that `bird` can run. PyTorch is imported only for those that need it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from viewsmith.bird.cameras import KnownCamera
from viewsmith.bird.result import Drawn
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, GroundGrid

DEFAULT_MODEL = "lift"


class TopViewModel(Protocol):
    batch: int
    """How many frames of a video it takes at once."""

    def following(self) -> "TopViewModel":
        """Return the model for one sequence of frames, which it may remember."""

    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        """Draw a batch of one camera's pictures on `warp`'s grid."""


class Flat:
    """Takes all that the camera sees for ground."""

    batch = 1

    def following(self) -> "Flat":
        return self

    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        return [Drawn(warp(picture), warp.valid.astype(np.uint8), []) for picture in pictures]


def wants_estimate(model: TopViewModel, known: KnownCamera) -> bool:
    """`lift` estimates all that is not given. Other models call on it only if the pitch is missing."""
    return "assumed" in (known.origins.values() if hasattr(model, "reader") else [known.origins["pitch_deg"]])


def estimated(model: TopViewModel, pictures: Sequence[Array], known: KnownCamera) -> KnownCamera:
    from viewsmith.bird.lift.estimate import estimate_camera
    from viewsmith.bird.lift.reader import shipped_reader

    return estimate_camera(getattr(model, "reader", None) or shipped_reader(), pictures, known)


def load_model(name: str | Path, grid: GroundGrid) -> TopViewModel:
    if str(name) == "flat":
        return Flat()
    file = read_model(name, also=["flat"])
    if file.kind == "bridgegan":
        from viewsmith.bird.bridgegan.inference import Translator

        return Translator(file, grid)
    if file.kind == "lift":
        from viewsmith.bird.lift.inference import Lifter
        from viewsmith.bird.lift.network import Lift
        from viewsmith.bird.lift.reader import Reader

        return Lifter(Reader(Lift.from_file(file)))
    raise InputError(f"{name} is a {file.kind} model, which does not draw top views")
