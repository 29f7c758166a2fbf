"""Adapts `sweep` to one capture, for a set time."""

import math
import time

import torch

from viewsmith.errors import InputError
from viewsmith.nn.device import fast_precision
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.network import Sweep
from viewsmith.novel.sweep.own_shots import OwnBatches, crop_sides
from viewsmith.novel.sweep.recipe import drawn, picture_losses
from viewsmith.progress import progress_bar
from viewsmith.training.muon import Muon

LEARNING_RATE, BATCH, PLANES, WARM_UP_STEPS = 6e-4, 4, 48, 8


def refine(model: Sweep, album: Album, seconds: float, pixels: int) -> None:
    if not 0 < seconds < math.inf:
        raise InputError(f"refining takes a time above zero, not {seconds:g} seconds")
    if len(album.cameras) < 3:
        raise InputError("refining takes at least three pictures")
    device, batches = next(model.parameters()).device, OwnBatches(lambda _: album, 0, crop_sides(album), pixels)
    optimiser, started, step = Muon(model.requires_grad_().parameters(), LEARNING_RATE, 0), time.monotonic(), 0
    try:
        with torch.inference_mode(False), torch.enable_grad(), progress_bar("refining") as show:
            while (fraction := (time.monotonic() - started) / seconds) < 1:
                samples = range(step * BATCH, (step + 1) * BATCH)
                batch = {name: values.to(device) for name, values in batches.batch(step, samples).items()}
                with fast_precision(device):
                    losses = picture_losses(drawn(model, batch, PLANES)[1], batch["truths"])
                torch.stack(list(losses.values())).sum().backward()
                step += 1
                for group in optimiser.param_groups:
                    group["lr"] = LEARNING_RATE * min(step / WARM_UP_STEPS, 1) * (1 - fraction)
                if torch.nn.utils.clip_grad_norm_(model.parameters(), 5).isfinite():
                    optimiser.step()
                optimiser.zero_grad()
                show(fraction, f"step {step}")
    finally:
        model.requires_grad_(False)
