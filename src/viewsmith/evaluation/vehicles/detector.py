"""A small network that marks the vehicles in a top view, and its training on true pictures."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import Optimizer

from viewsmith.bird.bridgegan.recipe import open_triples
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import Samples, StreetTriples, TripleBatches, Triples
from viewsmith.geometry import GroundGrid
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.scenes.caster import render_top_view
from viewsmith.scenes.pool import Pool, Sample
from viewsmith.scenes.seeds import Split
from viewsmith.scenes.streets import make_street
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update

RESOLUTION_M = 0.2
SOFTEST_M = 0.8
VEHICLE_WEIGHT = 2.0
SURE = 0.75
"""Above a half, as a false mark would be held against a model."""


@settings
class DetectorSettings:
    grid: GroundGrid
    width: int = 32


class Detector(StoredModel):
    kind = "vehicle detector"
    settings_type = DetectorSettings
    settings: DetectorSettings

    def __init__(self, s: DetectorSettings) -> None:
        super().__init__()
        self.settings = s
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, s.width, 3, 2, 1), nn.ReLU())
        self.blocks = nn.ModuleList(nn.Conv2d(s.width, s.width, 3, padding=gap, dilation=gap) for gap in (1, 2, 1))
        self.head = nn.Sequential(nn.Conv2d(s.width, 4, 1), nn.PixelShuffle(2))

    def forward(self, views: Tensor) -> Tensor:
        """Return each pixel's logit of being a vehicle, for RGB in [0, 1]."""
        features = self.stem(4 * (_at_resolution(views, self.settings.grid, RESOLUTION_M) - 0.4))
        for block in self.blocks:
            features = features + block(features).relu()
        # Vehicles cover little of the ground, so it starts by expecting none.
        return F.interpolate(self.head(features).float(), views.shape[2:], mode="bilinear") - 3

    def marks(self, views: Tensor) -> Tensor:
        return self(views).sigmoid() > SURE


def _at_resolution(views: Tensor, grid: GroundGrid, resolution_m: float) -> Tensor:
    size = [max(round(side * grid.resolution_m / resolution_m), 1) for side in views.shape[2:]]
    return F.interpolate(views, size, mode="bilinear", antialias=True)


def _vehicle_mask(split: Split, grid: GroundGrid, number: int) -> Sample:
    street = make_street(split, number)
    things = render_top_view(street.scene, grid).things
    return {"vehicles": np.isin(things, list(street.vehicles)).astype(np.uint8) * 255}


class _FullyMarkedStreets:
    def __init__(self, streets: StreetTriples) -> None:
        self.streets = streets
        self.masks = Pool(f"vehicles-{streets.split}", partial(_vehicle_mask, streets.split, streets.grid))

    def __len__(self) -> int:
        return len(self.streets)

    def __getitem__(self, number: int) -> Sample:
        return self.streets[number] | self.masks[number]


def fully_marked(triples: Triples) -> Samples:
    """Procedural streets mark only the vehicles that the camera sees, but a top view shows the hidden ones too."""
    return _FullyMarkedStreets(triples) if isinstance(triples, StreetTriples) else triples


@settings
class DetectorPreset(Preset):
    network: DetectorSettings
    pair_camera: CameraHints | None = None
    streets: int = 1500
    learning_rate: float = 6e-3

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        triples = open_triples(data, "train", self.network.grid, self.pair_camera, self.streets)
        return DetectorRecipe(self), TripleBatches(fully_marked(triples), seed, augment=True)


class DetectorRecipe(Recipe):
    model: Detector
    headline = ("marking",)

    def __init__(self, preset: DetectorPreset) -> None:
        super().__init__()
        self.preset, self.model = preset, Detector(preset.network)

    def optimisers(self) -> dict[str, Optimizer]:
        return {"model": Muon(self.model.parameters(), self.preset.learning_rate)}

    def rate_factor(self, progress: Progress) -> float:
        return progress.warm_decay()

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        views, in_view = batch["bird"], batch["in_view"]
        if progress.step % 2:  # generated vehicles are soft, and must not escape the count by that
            coarse_m = RESOLUTION_M + (SOFTEST_M - RESOLUTION_M) * torch.rand(()).item()
            coarse = _at_resolution(views, self.model.settings.grid, coarse_m)
            views = F.interpolate(coarse, views.shape[2:], mode="bilinear") * in_view
        truth = batch["vehicles"] * in_view
        weight = 1 + (VEHICLE_WEIGHT - 1) * truth
        yield Update("model", {"marking": F.binary_cross_entropy_with_logits(self.model(views), truth, weight)})

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        return [batch["bird"], batch["bird"].lerp(torch.ones_like(batch["bird"]), model(batch["bird"]).sigmoid())]
