"""A GQN's scene: the sum of its views' encodings, drawn from any number of poses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from viewsmith.errors import InputError
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.geometry.warp import Warp
from viewsmith.nn.device import fast_precision, from_pictures, to_pictures
from viewsmith.novel.gqn.decoder import Painter
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.world import pose_vectors
from viewsmith.novel.result import NovelView

BATCH = 8
MOST_UNCOVERED = 0.07


class GQNRenderer:
    def __init__(self, model: GQN, device: torch.device) -> None:
        self.model, self.device, self.world = model, device, model.settings.world
        self.cameras: list[Camera] = []
        self._terms: list[Tensor] = []
        self._digested: tuple[tuple[int, ...], Tensor] | None = None
        self._shows_backdrop = False
        with fast_precision(device):
            self._painter = Painter(model.decoder)

    def add(self, read: Callable[[], Array], camera: Camera) -> None:
        self.world.check(camera.world_from_camera[None])
        pixels = _relens(camera.lens, self.world.lens)(read())
        with fast_precision(self.device):
            term = self.model.represent(from_pictures(pixels)[None, None].to(self.device), self._poses([camera]))
        self._terms.append(term.float())
        self._shows_backdrop |= self.world.shows_backdrop(pixels)
        self.cameras.append(camera)

    def summed(self, using: Sequence[int]) -> Tensor:
        return sum((self._terms[index] for index in using[1:]), self._terms[using[0]])

    def views(self, cameras: Iterable[Camera], using: tuple[int, ...], seed: int | None) -> Iterator[NovelView]:
        noise, remaining = None, iter(cameras)
        if seed is not None:
            generator = torch.Generator().manual_seed(seed)
            noise = torch.randn(self.model.decoder.noise_shape(1), generator=generator).to(self.device)
        while some := list(islice(remaining, BATCH)):
            self.check(some)
            with fast_precision(self.device):
                if self._digested is None or self._digested[0] != using:
                    self._digested = using, self.model.encoder.digest(self.summed(using))
                drawing, _ = self.model.draw(self._digested[1], self._poses(some), noise, painter=self._painter)
            for camera, picture in zip(some, to_pictures(drawing.pictures), strict=True):
                yield NovelView(_relens(self.world.lens, camera.lens)(picture), camera)

    def check(self, cameras: Sequence[Camera]) -> None:
        """Refuse views that would come out wrong."""
        self.world.check(np.stack([camera.world_from_camera for camera in cameras]))
        if self.cameras and not self._shows_backdrop:
            raise self.world.refusal("these pictures are not of it: none shows its sky or backdrop")

    def orbit(self, frames: int, width: int | None) -> list[Camera]:
        """Go once round the vertical axis, from the first view's place."""
        first = self.cameras[0]
        side = width or min(first.lens.width, first.lens.height)
        lens = self.world.lens.resized(side, side)
        return [Camera(lens, pose) for pose in self.world.orbit(first.world_from_camera, frames)]

    def _poses(self, cameras: list[Camera]) -> Tensor:
        vectors = pose_vectors(np.stack([camera.world_from_camera for camera in cameras]))
        return vectors[None].to(self.device)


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
