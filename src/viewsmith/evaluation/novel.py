"""Scores of novel views."""

from pathlib import Path
from typing import cast, get_args

import torch

from viewsmith.errors import InputError
from viewsmith.evaluation.scores import Scores
from viewsmith.files.models import ModelFile
from viewsmith.nn.device import best_device, channels_last, fast_precision
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.novel.data import ViewBatches, open_scenes
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.recipe import negative_log_likelihood
from viewsmith.progress import tracked
from viewsmith.scenes.rooms import RoomKind

SCENES, BATCH, SIGMA = 500, 10, 0.7


def score_novel_views(file: ModelFile, data: Path | None = None, count: int | None = None, views: int = 4) -> Scores:
    """Only the posterior's row has seen the target; it gives the ELBO's parts."""
    device = best_device()
    model = channels_last(GQN.from_file(file).to(device))
    world = model.settings.world
    if data is None and world.name not in get_args(RoomKind):
        raise InputError(f"this model was trained on {world.name}; give its records with --data")
    scenes = open_scenes(data or cast(RoomKind, world.name), "test")
    world.check(scenes.scene(0, 0).world_from_camera)
    batches, noises = ViewBatches(scenes, 0, views, views, 1), torch.Generator().manual_seed(0)
    scores, numbers = (
        Scores(f"{data or f'unseen procedural rooms ({world.name})'}, {views} context views"),
        range(scenes.at_most(count or SCENES)),
    )
    for start in tracked(numbers[::BATCH], "scoring", len(numbers[::BATCH])):
        batch = {name: values.to(device) for name, values in batches.batch(0, numbers[start : start + BATCH]).items()}
        queries, targets = batch["queries"], batch["targets"][:, 0]
        noise = torch.randn(model.decoder.noise_shape(len(targets)), generator=noises).to(device)
        with torch.inference_mode(), fast_precision(device):
            digested = model.encoder.digest(model.represent(batch["pictures"], batch["poses"]))
            mean, sample, posterior = (
                model.draw(digested, queries, *more)[0] for more in ((), (noise,), (noise, targets))
            )
        nearest = (batch["poses"] - queries)[..., :3].norm(dim=2).argmin(dim=1)
        copies = batch["pictures"][torch.arange(len(targets)), nearest]
        for entry, pictures in (
            ("model", mean.pictures),
            ("prior sample", sample.pictures),
            ("nearest view", copies),
            ("posterior", posterior.pictures),
        ):
            scores.add(entry, psnr=psnr(pictures.clamp(0, 1), targets), ssim=ssim(pictures.clamp(0, 1), targets))
        squared_error = (posterior.pictures - targets).square().sum(dim=(1, 2, 3))
        likelihood = negative_log_likelihood(squared_error, SIGMA, targets[0].numel())
        scores.add("posterior", negative_elbo=likelihood + posterior.kl, kl=posterior.kl, squared_error=squared_error)
    return scores
