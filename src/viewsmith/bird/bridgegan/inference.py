"""BridgeGAN and its baselines at inference: the homography view in, the bird view out."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from viewsmith.bird.bridgegan.networks import Generators
from viewsmith.bird.result import Drawn, Layer
from viewsmith.bird.views import GroundWarp, Shot
from viewsmith.errors import InputError
from viewsmith.geometry import Array, GroundGrid
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures, to_pictures

REPAINTED_LEVELS = 12


class Translator:
    reader = None

    def __init__(self, network: Generators, grid: GroundGrid | None = None) -> None:
        self.device = best_device()
        self.network = channels_last(network.to(self.device))
        self.grid = own = network.settings.grid
        if grid not in (None, own):
            raise InputError(
                f"a {network.title} draws only the grid that it was trained on: "
                f"--ahead {own.near_m:g} {own.far_m:g} --side {own.side_m:g} --resolution {own.resolution_m:g}"
            )

    def following(self) -> Translator:
        return self

    def begin(self, shots: Sequence[Shot]) -> list[Callable[[], Drawn]]:
        return [self._begin(*shot) for shot in shots]

    @torch.inference_mode()
    def _begin(self, picture: Array, warp: GroundWarp) -> Callable[[], Drawn]:
        flat = warp(picture)
        source = warp.frontal_view(picture) if self.network.settings.sources[0] == "frontal" else flat
        with fast_precision(self.device):
            bird = to_pictures(self.network(from_pictures(source[None]).to(self.device)))[0] * warp.valid[..., None]
        # It gives colours alone, so all that its layers can say is where it changed the flat view.
        change = np.maximum(bird, flat) - np.minimum(bird, flat)
        repainted = np.maximum.reduce(np.moveaxis(change, -1, 0)) > REPAINTED_LEVELS
        return partial(Drawn, bird, np.where(repainted, Layer.FILLED_GROUND, warp.valid).astype(np.uint8), [])
