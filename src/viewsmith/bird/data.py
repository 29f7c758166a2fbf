"""Aligned views of a road for training and scoring, from procedural streets or a folder of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import cv2
import numpy as np
import torch

from viewsmith.bird.views import GroundWarp
from viewsmith.files.ahead import mapped
from viewsmith.geometry import Array, GroundGrid, Lens, Mount, RoadCamera
from viewsmith.nn.device import from_pictures
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.pool import Pool, Sample
from viewsmith.scenes.seeds import Rng, Split, shuffled_index, stream
from viewsmith.scenes.streets import Street, make_street
from viewsmith.training.recipe import Batch

FEWEST_VISIBLE_PIXELS = 150


class Samples(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, number: int) -> Sample: ...


class Triples(Samples, Protocol):
    """Each has the `homography`, `bird` and `frontal` views, and masks `in_view` and `vehicles`, all of one size."""

    def front(self, number: int) -> tuple[Array, GroundWarp]:
        """Return the camera's own picture, and its warp onto the grid."""


def triple(warp: GroundWarp, front: Array, bird: Array, vehicles: Array | None = None) -> Sample:
    vehicles = np.zeros_like(warp.valid) if vehicles is None else vehicles
    return {
        "homography": warp(front),
        "bird": bird,
        "frontal": warp.frontal_view(front),
        "in_view": warp.valid.astype(np.uint8) * 255,
        "vehicles": vehicles.astype(np.uint8) * 255,
    }


def _street_and_camera(split: Split, number: int) -> tuple[Street, RoadCamera]:
    """Each street has a camera of its own, in the range of cars' cameras."""
    rng = stream(f"car cameras {split}", number)
    mount = Mount(rng.uniform(1.15, 1.7), rng.uniform(4, 8), rng.normal(0, 0.5), rng.normal(0, 1))
    return make_street(split, number), RoadCamera(Lens.from_fov(640, 256, int(rng.integers(11, 17)) * 5), mount)


def street_triple(split: Split, grid: GroundGrid, number: int) -> Sample:
    street, camera = _street_and_camera(split, number)
    front, top = render(street.scene, camera.posed), render_top_view(street.scene, grid)
    shown = np.bincount(front.things.ravel() + 1, minlength=len(street.thing_labels) + 1)[1:]
    visible = [thing for thing in street.vehicles if shown[thing] >= FEWEST_VISIBLE_PIXELS]
    return triple(GroundWarp(camera, grid), front.picture, top.picture, np.isin(top.things, visible))


class StreetTriples:
    def __init__(self, split: Split, grid: GroundGrid, count: int) -> None:
        self.split, self.grid, self.count = split, grid, count
        self.pool = Pool(f"streets-{split}", partial(street_triple, split, grid))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> Sample:
        return self.pool[number]

    def front(self, number: int) -> tuple[Array, GroundWarp]:
        street, camera = _street_and_camera(self.split, number)
        return render(street.scene, camera.posed).picture, GroundWarp(camera, self.grid)


def collate(samples: Sequence[Sample]) -> Batch:
    """Stack triples as floats. The bird view keeps only the ground that both views share."""
    batch = {name: from_pictures(np.stack([np.atleast_3d(sample[name]) for sample in samples])) for name in samples[0]}
    batch["bird"] *= batch["in_view"]
    return batch


@dataclass(frozen=True)
class TripleBatches:
    triples: Samples
    seed: int
    augment: bool

    def batch(self, step: int, samples: Sequence[int]) -> dict[str, torch.Tensor]:
        return collate(mapped(self._sample, samples))

    def _sample(self, number: int) -> Sample:
        sample = self.triples[shuffled_index(self.seed, number, len(self.triples))]
        return _augmented(sample, stream("augment triples", self.seed, number)) if self.augment else sample


def _augmented(sample: Sample, rng: Rng) -> Sample:
    """Mirror it, and change its colours alike in every view."""
    if rng.random() < 0.5:
        sample = {name: cv2.flip(values, 1) for name, values in sample.items()}
    saturation = rng.uniform(0.6, 1.25)
    colours = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.uniform(0.75, 1.3) * rng.normal(1, 0.04, (3, 1))
    return sample | {name: cv2.transform(values, colours) for name, values in sample.items() if values.ndim == 3}
