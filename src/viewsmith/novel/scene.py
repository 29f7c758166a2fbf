"""A scene: posed pictures, each encoded once, and drawn from any number of poses."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from viewsmith.defaults import NOVEL_MODEL
from viewsmith.errors import InputError
from viewsmith.files.arrays import as_picture
from viewsmith.files.captures import Capture
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, Camera
from viewsmith.nn.device import best_device, channels_last
from viewsmith.novel.gqn.inference import GQNRenderer
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.result import NovelView
from viewsmith.novel.sources import open_capture
from viewsmith.novel.sweep.inference import BEST, FAST, SweepRenderer
from viewsmith.novel.sweep.network import Sweep


class Scene:
    """Add posed pictures in any order, then render."""

    def __init__(self, model: str | Path | GQN | Sweep = NOVEL_MODEL) -> None:
        """Given another scene's `model`, it shares that network, and so any refinement."""
        network, device = model if isinstance(model, GQN | Sweep) else load_network(model), best_device()
        self.model = channels_last(network.to(device)).requires_grad_(False)
        self._renderer = GQNRenderer(network, device) if isinstance(network, GQN) else SweepRenderer(network, device)

    @property
    def cameras(self) -> list[Camera]:
        return self._renderer.cameras

    def add(self, picture: Any, camera: Camera) -> None:
        _check_rigid(camera)
        # Copied, as a live camera's caller may fill the same array again.
        pixels = as_picture(picture).copy()
        lens = camera.lens.for_picture(pixels.shape[1], pixels.shape[0])
        self._renderer.add(lambda: pixels, Camera(lens, np.array(camera.world_from_camera, float)))

    def load(self, source: str | Path | Capture) -> Scene:
        """Add a capture, or photos or a video whose poses are still to be found. `sweep` reads pictures on demand."""
        capture = source if isinstance(source, Capture) else open_capture(Path(source))
        if isinstance(self._renderer, GQNRenderer):
            self._renderer.check([view.camera for view in capture.views])
        elif capture.points is not None and not self.cameras:
            self._renderer.album.points = capture.points
        for view in capture.views:
            self._renderer.add(view.read, view.camera)
        return self

    def render(self, cameras: Camera | Iterable[Camera], seed: int | None = None, *, fast: bool = False) -> Array:
        """Return uint8 RGB for one camera, or a stack for several. A GQN gives its mean, or this seed's sample."""
        if isinstance(cameras, Camera):
            return self.view(cameras, seed, fast=fast).picture
        return np.stack(list(self.stream(cameras, seed, fast=fast)))

    def stream(self, cameras: Iterable[Camera], seed: int | None = None, *, fast: bool = False) -> Iterator[Array]:
        """As `render`, one picture at a time. All share the seed's noise, so that a path stays steady."""
        return (view.picture for view in self.views(cameras, seed, fast=fast))

    def view(
        self, camera: Camera, seed: int | None = None, *, fast: bool = False, using: Iterable[int] | None = None
    ) -> NovelView:
        """Return the picture with its depth and what was generated. `using` names the pictures that may serve."""
        return next(self.views([camera], seed, fast=fast, using=using))

    def views(
        self,
        cameras: Iterable[Camera],
        seed: int | None = None,
        *,
        fast: bool = False,
        using: Iterable[int] | None = None,
    ) -> Iterator[NovelView]:
        allowed, cameras = self._allowed(using), map(_check_rigid, cameras)
        if isinstance(self._renderer, GQNRenderer):
            return self._renderer.views(cameras, allowed, seed)
        if seed is not None:
            raise InputError("sweep gives one picture for a pose; samples need a GQN, such as gaqn-small")
        return self._renderer.views(cameras, allowed, FAST if fast else BEST)

    def check(self, cameras: list[Camera]) -> None:
        """Refuse views that would come out wrong: outside a GQN's world, or from poses that the pictures belie."""
        self._renderer.check(cameras)

    def orbit(self, frames: int, width: int | None = None) -> list[Camera]:
        """Return a path that suits the capture: round an object, a loop before a facade, or along a walk."""
        self._allowed(None)
        return self._renderer.orbit(frames, width)

    def refine(self, seconds: float) -> None:
        """Train this scene's copy of `sweep` to draw each of its pictures from the others."""
        if isinstance(self._renderer, GQNRenderer):
            raise InputError("only sweep can be refined on a capture")
        self._renderer.refine(seconds)

    @property
    def representation(self) -> Array:
        """A GQN's sum of the views' encodings, channels first."""
        if isinstance(self._renderer, SweepRenderer):
            raise InputError("sweep keeps the pictures themselves; a representation needs a GQN, such as gaqn-small")
        return self._renderer.summed(self._allowed(None))[0].cpu().numpy().copy()

    def _allowed(self, using: Iterable[int] | None) -> tuple[int, ...]:
        if not self.cameras:
            raise InputError("the scene has no views yet")
        allowed = tuple(range(len(self.cameras)) if using is None else sorted(set(using)))
        if not allowed or allowed[0] < 0 or allowed[-1] >= len(self.cameras):
            raise InputError(f"name at least one picture to use, by its number from 0 to {len(self.cameras) - 1}")
        return allowed


def load_network(model: str | Path) -> GQN | Sweep:
    file = read_model(model)
    return GQN.from_file(file) if file.kind == GQN.kind else Sweep.from_file(file)


def _check_rigid(camera: Camera) -> Camera:
    pose = np.asarray(camera.world_from_camera, float)
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise InputError("a camera's world_from_camera must be 4×4 and finite")
    if abs(pose[:3, :3].T @ pose[:3, :3] - np.eye(3)).max() > 0.01 or np.linalg.det(pose[:3, :3]) < 0:
        raise InputError("a camera's world_from_camera must turn and move, with no scale or mirror")
    return camera
