"""Runs the network on a real camera's pictures."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from viewsmith.bird.lift.frames import FOCAL, USUAL_HEIGHT_M, cell_angles, level_from_camera
from viewsmith.bird.lift.network import STRIDE, Lift, Reading
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, Lens, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.panorama import Panorama
from viewsmith.geometry.warp import Warp
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures

ROWS_ABOVE, FEWEST_BELOW, MOST_BELOW = 64, 96, 192
WIDEST_BEARING, WIDEST_TRAINED = math.pi / 2, 1.1


class Leveller:
    """Resamples one camera's pictures to a level panorama that holds all of its view near the horizon."""

    def __init__(self, lens: Lens, pitch_deg: float, roll_deg: float) -> None:
        rotation = level_from_camera(pitch_deg, roll_deg)
        whole = Panorama(
            2 * STRIDE * math.ceil(WIDEST_BEARING * FOCAL / STRIDE),
            ROWS_ABOVE + MOST_BELOW,
            FOCAL,
            0,
            ROWS_ABOVE,
        )
        blocks = pixel_centres(whole.width // STRIDE, whole.height // STRIDE) * STRIDE - (whole.width / 2, 0)
        shown = blocks[lens.project(whole.rays(blocks) @ rotation)[1]]
        half_width, bottom = abs(shown).max(axis=0, initial=2.5 * STRIDE) + STRIDE / 2
        self.panorama = Panorama(
            int(2 * half_width), max(int(bottom), ROWS_ABOVE + FEWEST_BELOW), FOCAL, half_width, ROWS_ABOVE
        )
        self.warp = Warp(
            *lens.project(self.panorama.rays(pixel_centres(self.panorama.width, self.panorama.height)) @ rotation)
        )
        self.angles = cell_angles(self.panorama)


@lru_cache(maxsize=32)
def _leveller(lens: Lens, pitch_deg: float, roll_deg: float) -> Leveller:
    return Leveller(lens, pitch_deg, roll_deg)


def leveller_for(camera: RoadCamera) -> Leveller:
    return _leveller(camera.lens, camera.mount.pitch_deg, camera.mount.roll_deg)


def conditions(camera: RoadCamera, calibrated: bool) -> tuple[Tensor, Tensor, Tensor]:
    """What the network is told besides a panorama, for a batch of one."""
    leveller = leveller_for(camera)
    return (
        torch.from_numpy(leveller.warp.valid)[None],
        torch.from_numpy(leveller.angles).clamp(-WIDEST_TRAINED, WIDEST_TRAINED)[None],
        torch.tensor([[calibrated, math.log(camera.mount.height_m / USUAL_HEIGHT_M)]]),
    )


class Reader:
    def __init__(self, network: Lift, device: torch.device | None = None) -> None:
        self.device = device or best_device()
        self.network = channels_last(network.to(self.device))

    @torch.inference_mode()
    def read(
        self, panoramas: Sequence[Array], cameras: Sequence[RoadCamera], *, calibrated: bool, mirrored: bool = False
    ) -> Reading:
        """With `mirrored`, each panorama's mirror image follows, in the second half of the batch."""
        pictures = from_pictures(np.stack(panoramas))
        in_frame, angles, hints = map(torch.cat, zip(*(conditions(each, calibrated) for each in cameras), strict=True))
        if mirrored:
            pictures, in_frame = (torch.cat([maps, maps.flip(-1)]) for maps in (pictures, in_frame))
            angles, hints = (torch.cat([each, each]) for each in (angles, hints))
        with fast_precision(self.device):
            reading = self.network(*(values.to(self.device) for values in (pictures, in_frame, angles, hints)))
        return Reading(*(values.cpu() for values in reading))


@cache
def shipped_reader() -> Reader:
    return Reader(Lift.from_file(read_model("lift")))
