"""BridgeGAN and its baselines at inference: the homography view in, the bird view out."""

from collections.abc import Sequence

import numpy as np
import torch

from viewsmith.bird.bridgegan.networks import Generators
from viewsmith.bird.result import Drawn, Layer
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.geometry import Array, GroundGrid
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures, to_pictures

REPAINTED_LEVELS = 12


class Translator:
    batch, reader = 4, None

    def __init__(self, network: Generators, grid: GroundGrid | None = None) -> None:
        self.device = best_device()
        self.network = channels_last(network.to(self.device))
        self.grid = own = network.settings.grid
        if grid not in (None, own):
            raise InputError(
                f"a {network.title} draws only the grid that it was trained on: "
                f"--ahead {own.near_m:g} {own.far_m:g} --side {own.side_m:g} --resolution {own.resolution_m:g}"
            )

    def following(self) -> "Translator":
        return self

    @torch.inference_mode()
    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        sources = flats = np.stack([warp(picture) for picture in pictures])
        if self.network.settings.sources[0] == "frontal":
            sources = np.stack([warp.frontal_view(picture) for picture in pictures])
        with fast_precision(self.device):
            birds = to_pictures(self.network(from_pictures(sources).to(self.device))) * warp.valid[..., None]
        # It gives colours alone, so all that its layers can say is where it changed the flat view.
        change = np.maximum(birds, flats) - np.minimum(birds, flats)
        repainted = np.maximum.reduce(np.moveaxis(change, -1, 0)) > REPAINTED_LEVELS
        layers = np.where(repainted, Layer.FILLED_GROUND, warp.valid).astype(np.uint8)
        return [Drawn(bird, layer, []) for bird, layer in zip(birds, layers, strict=True)]
