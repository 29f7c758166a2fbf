"""A scene, encoded once and drawn from any number of poses."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from viewsmith.errors import InputError
from viewsmith.files.arrays import as_picture
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.geometry.warp import Warp
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures, to_pictures
from viewsmith.novel.gqn.decoder import Painter
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.world import pose_vectors

DEFAULT_MODEL = "gaqn-small"
BATCH = 8
MOST_UNCOVERED = 0.07


class Scene:
    """Add posed pictures in any order, then render. Cameras outside the model's world are refused."""

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        self.device = best_device()
        self.model = channels_last(GQN.from_file(read_model(model)).to(self.device)).requires_grad_(False)
        self.world = self.model.settings.world
        self.cameras: list[Camera] = []
        self._sum: torch.Tensor | None = None
        self._digested: torch.Tensor | None = None
        self._shows_backdrop = False
        with fast_precision(self.device):
            self._painter = Painter(self.model.decoder)

    def add(self, picture: Any, camera: Camera) -> None:
        self.world.check(camera.world_from_camera[None])
        pixels = as_picture(picture)
        pixels = _relens(camera.lens.for_picture(pixels.shape[1], pixels.shape[0]), self.world.lens)(pixels)
        with fast_precision(self.device):
            term = self.model.represent(
                from_pictures(pixels)[None, None].to(self.device), self._poses([camera])
            ).float()
        self._sum, self._digested = term if self._sum is None else self._sum + term, None
        self._shows_backdrop |= self.world.shows_backdrop(pixels)
        self.cameras.append(camera)

    @property
    def representation(self) -> Array:
        """The sum of the views' encodings, channels first."""
        return self._summed()[0].cpu().numpy().copy()

    def render(self, cameras: Camera | Iterable[Camera], seed: int | None = None) -> Array:
        """Return uint8 RGB for one camera, or a stack for several: the prior's mean, or the sample with this seed."""
        return (
            next(self.stream([cameras], seed))
            if isinstance(cameras, Camera)
            else np.stack(list(self.stream(cameras, seed)))
        )

    def stream(self, cameras: Iterable[Camera], seed: int | None = None) -> Iterator[Array]:
        """As `render`, one picture at a time. All share the seed's noise, so that a path stays steady."""
        noise, remaining = None, iter(cameras)
        if seed is not None:
            noise = torch.randn(self.model.decoder.noise_shape(1), generator=torch.Generator().manual_seed(seed)).to(
                self.device
            )
        while some := list(islice(remaining, BATCH)):
            self.check(some)
            with fast_precision(self.device):
                if self._digested is None:
                    self._digested = self.model.encoder.digest(self._summed())
                drawing, _ = self.model.draw(self._digested, self._poses(some), noise, painter=self._painter)
            for camera, picture in zip(some, to_pictures(drawing.pictures), strict=True):
                yield _relens(self.world.lens, camera.lens)(picture)

    def check(self, cameras: list[Camera]) -> None:
        """Refuse views that would come out wrong."""
        self.world.check(np.stack([camera.world_from_camera for camera in cameras]))
        if self.cameras and not self._shows_backdrop:
            raise self.world.refusal("these pictures are not of it: none shows its sky or backdrop")

    def orbit(self, frames: int, width: int | None = None) -> list[Camera]:
        """Return cameras once round the vertical axis, from the first view's place."""
        self._summed()
        side = width or min(self.cameras[0].lens.width, self.cameras[0].lens.height)
        lens = self.world.lens.resized(side, side)
        return [Camera(lens, pose) for pose in self.world.orbit(self.cameras[0].world_from_camera, frames)]

    def _summed(self) -> torch.Tensor:
        if self._sum is None:
            raise InputError("the scene has no views yet")
        return self._sum

    def _poses(self, cameras: list[Camera]) -> torch.Tensor:
        return torch.from_numpy(pose_vectors(np.stack([camera.world_from_camera for camera in cameras])))[None].to(
            self.device
        )


@lru_cache(maxsize=8)
def _relens(source: Lens, target: Lens) -> Warp:
    """Resample between two lenses at one pose. A thin margin is filled from the edge."""
    pixels, covered = source.project(target.pixel_rays())
    if covered.mean() < 1 - MOST_UNCOVERED:
        raise InputError(
            f"a {source.width}×{source.height} picture {source.fov_deg:.0f}° wide does not cover "
            f"a {target.width}×{target.height} one {target.fov_deg:.0f}° wide; "
            "this model is tied to the square lens of the world it was trained in"
        )
    return Warp(pixels.clip(0, (source.width, source.height)), np.ones_like(covered))
