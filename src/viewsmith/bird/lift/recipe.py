"""The training of `lift`'s labeller, on procedural streets."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer

from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import TripleBatches
from viewsmith.bird.lift.data import IGNORED, FrameBatches
from viewsmith.bird.lift.frames import Surface
from viewsmith.bird.lift.network import (
    CAMERA_UNITS,
    SPRITE_KINDS,
    SPRITE_SIZE,
    STRIDE,
    Lift,
    LiftSettings,
    Reading,
)
from viewsmith.bird.lift.retouching import RetouchRecipe
from viewsmith.bird.lift.sketches import Sketches, pair_example, wild_example
from viewsmith.bird.pairs import PairTriples
from viewsmith.files.models import ModelFile, read_model
from viewsmith.geometry import GroundGrid
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.progress import note
from viewsmith.scenes.streets.portraits import vehicle_from_above
from viewsmith.training.muon import Muon
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update

SURFACE_COLOURS = (150, 200, 250), (128, 128, 128), (250, 200, 50), (240, 70, 60), (200, 0, 200), (0, 200, 0)
VOTE_WEIGHTS = 0.5, 1, 1, 0.25, 0.25, 2, 2, 2
"""Of all but the distance."""
CAMERA_WEIGHTS = 1.5, 1, 0.5, 0.7, 0.5
LEAST_DOUBT = -4.2
INPUTS = "pictures", "in_frame", "angles", "hints"


@settings
class LiftPreset(Preset):
    network: LiftSettings = LiftSettings(reads_feet=True, paints_vehicles=True)
    learning_rate: PositiveFloat = 3e-3
    streets: PositiveInt = 5000
    part: Literal["labeller", "generator"] = "labeller"
    """Which network learns. On a folder of pairs it is always the generator, which needs only pictures."""
    pair_camera: CameraHints | None = None
    """For a folder of pairs with no camera file."""
    former = "network.reads_feet=false", "network.paints_vehicles=false"

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        if not data and self.part == "labeller":
            return LiftRecipe(self), FrameBatches("train", self.streets, seed)
        model, grid, shipped = Lift(self.network), GroundGrid(), read_model("lift")
        if any(shipped.settings[name] != getattr(self.network, name) for name in ("width", "attention_layers")):
            note("The labeller is not of the shipped size, so --from must give its weights")
        else:
            model.load_weights(shipped)
        if data:
            pairs = PairTriples(data, "train", grid, self.pair_camera)
            sketches = Sketches(partial(pair_example, pairs), len(pairs), model)
        else:
            sketches = Sketches(wild_example, self.streets, model)
        return RetouchRecipe(model, self.learning_rate), TripleBatches(sketches, seed, augment=True)


def _laplace(error: Tensor, doubt: Tensor) -> Tensor:
    """The negative log-likelihood of an error, given the log of its expected size."""
    doubt = LEAST_DOUBT + F.softplus(doubt - LEAST_DOUBT, beta=4)
    return error.abs() * (-doubt).exp() + doubt - LEAST_DOUBT


def _weighted_mean(values: Tensor, weights: Tensor, least: float) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=least)


class LiftRecipe(Recipe):
    model: Lift
    headline = "surfaces", "distance_error", "pitch_error_deg"

    def __init__(self, preset: LiftPreset) -> None:
        super().__init__()
        self.preset, self.model = preset, Lift(preset.network)

    def start_afresh(self) -> None:
        self.model.backbone.load_imagenet()
        self._render_sprites()

    def start_from(self, file: ModelFile) -> None:
        self.model.load_frozen(file, "paints_vehicles")
        self._render_sprites()  # they are not learned, so the file's can only be older

    def _render_sprites(self) -> None:
        sprites = np.stack([vehicle_from_above(kind, *SPRITE_SIZE) for kind in SPRITE_KINDS])
        self.model.sprites.copy_(torch.from_numpy(sprites))

    def optimisers(self) -> dict[str, Optimizer]:
        return {
            "model": Muon(
                [weight for weight in self.model.parameters() if weight.requires_grad],
                self.preset.learning_rate,
                0.03,
            )
        }

    def rate_factor(self, progress: Progress) -> float:
        return progress.warm_decay()

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        reading: Reading = self.model(*(batch[name] for name in INPUTS))
        labels, drop = batch["surfaces"], batch["angles"][..., 1].repeat_interleave(2, 1).repeat_interleave(2, 2)
        mistakes = F.cross_entropy(reading.surfaces.contiguous(), labels.long(), ignore_index=IGNORED, reduction="none")
        # Most of a top view comes from the few rows just under the horizon, and thin things there must not be lost.
        mattering = (labels != IGNORED) * (1 + ((drop > 0.02) & (drop < 0.2)) * (2 + 2 * (labels == Surface.OBSTACLE)))
        surfaces = _weighted_mean(mistakes, mattering, 1)

        # What stands below the horizon is what can be on the grid.
        upright = batch["upright"] * (0.15 + (batch["angles"][..., 1] > -0.02)) * (0.15 + (batch["log_ranges"] < 3.9))
        ranges = _weighted_mean(_laplace(reading.log_range - batch["log_ranges"], reading.range_doubt), upright, 1000)

        errors, weights = (reading.votes.movedim(1, -1) - batch["votes"]).abs(), batch["vote_weights"]
        distance = _weighted_mean(_laplace(errors[..., 0], reading.vote_doubt), weights, 30)
        shape = _weighted_mean(errors[..., 1:] @ errors.new_tensor(VOTE_WEIGHTS), weights, 30)

        units, shares = errors.new_tensor(CAMERA_UNITS), errors.new_tensor(CAMERA_WEIGHTS)
        opinions = (
            _laplace(reading.camera - (batch["camera"] / units)[..., None, None], reading.camera_doubt).movedim(1, -1)
            @ shares
        )
        camera_errors = (reading.camera_errors() - batch["camera"]).abs()
        opinions = _weighted_mean(opinions, F.avg_pool2d(batch["in_frame"].float(), STRIDE) >= 0.5, 1)
        camera = 0.1 * opinions + 0.6 * (camera_errors / units @ shares).mean()

        losses = {
            "surfaces": 6 * surfaces,
            "ranges": 0.4 * ranges,
            "distance": 0.6 * distance,
            "shape": 0.8 * shape,
            "camera": camera,
        }
        figures = {"distance_error": _weighted_mean(errors[..., 0], weights, 1e-3)}
        if (unknown := batch["hints"][:, 0] == 0).any():
            names = "pitch_error_deg", "roll_error_deg", "yaw_error_deg", "height_error", "focal_error"
            figures |= dict(zip(names, camera_errors[unknown].mean(dim=0), strict=True))
        yield Update("model", losses, figures)

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        reading: Reading = model(*(batch[name] for name in INPUTS))
        colours, mask = batch["pictures"].new_tensor(SURFACE_COLOURS) / 255, batch["in_frame"][:, None]
        maps = (
            (4.5 - reading.log_range[:, None].expand(-1, 3, -1, -1)) / 3,
            (reading.surfaces.softmax(dim=1).movedim(1, -1) @ colours).movedim(-1, 1),
        )
        return [F.interpolate(images.float(), mask.shape[2:]) * mask for images in (batch["pictures"], *maps)]
