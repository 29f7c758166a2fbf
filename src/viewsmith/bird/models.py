"""The models that `bird` can run. PyTorch is imported only for those that need it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from viewsmith.bird.cameras import KnownCamera
from viewsmith.bird.result import Drawn
from viewsmith.bird.views import Shot
from viewsmith.errors import InputError
from viewsmith.files.models import ModelFile, read_model
from viewsmith.geometry import Array, GroundGrid

if TYPE_CHECKING:
    from viewsmith.bird.lift.reader import Reader


class TopViewModel(Protocol):
    @property
    def reader(self) -> Reader | None:
        """Its own network for estimating a camera, if it has one."""

    def following(self) -> TopViewModel:
        """Return the model for one sequence of frames, which it may remember."""

    def begin(self, shots: Sequence[Shot]) -> list[Callable[[], Drawn]]:
        """Do, on any thread, what needs no earlier frame. The results must be called in the frames' order."""


class Flat:
    """Takes all that the camera sees for ground."""

    reader = None

    def following(self) -> Flat:
        return self

    def begin(self, shots: Sequence[Shot]) -> list[Callable[[], Drawn]]:
        return [partial(Drawn, warp(picture), warp.valid.astype(np.uint8), []) for picture, warp in shots]


def wants_estimate(model: TopViewModel, known: KnownCamera) -> bool:
    """`lift` estimates all that is not given. Other models call on it only if the pitch is missing."""
    return "assumed" in (known.origins.values() if model.reader else [known.origins["pitch_deg"]])


def estimated(model: TopViewModel, pictures: Sequence[Array], known: KnownCamera) -> KnownCamera:
    from viewsmith.bird.lift.estimate import estimate_camera
    from viewsmith.bird.lift.reader import shipped_reader

    return estimate_camera(model.reader or shipped_reader(), pictures, known)


def load_model(name: str | Path, grid: GroundGrid) -> TopViewModel:
    if str(name) == "flat":
        return Flat()
    return model_from_file(read_model(name, also=["flat"]), grid, name)


def model_from_file(file: ModelFile, grid: GroundGrid | None = None, name: str | Path = "that") -> TopViewModel:
    """A model that is tied to one grid is refused if `grid` is another."""
    if file.kind in ("bridgegan", "baseline"):
        from viewsmith.bird.baselines.networks import Baseline
        from viewsmith.bird.bridgegan.inference import Translator
        from viewsmith.bird.bridgegan.networks import BridgeGAN

        return Translator((BridgeGAN if file.kind == "bridgegan" else Baseline).from_file(file), grid)
    if file.kind == "lift":
        from viewsmith.bird.lift.inference import Lifter
        from viewsmith.bird.lift.network import Lift
        from viewsmith.bird.lift.reader import Reader

        return Lifter(Reader(Lift.from_file(file)))
    raise InputError(f"{name} is a {file.kind} model, which does not draw top views")
