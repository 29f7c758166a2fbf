"""Scores of novel views."""

from functools import partial
from pathlib import Path
from typing import cast, get_args

import numpy as np
import torch
from torch.nn import functional as F

from viewsmith.errors import InputError
from viewsmith.evaluation.scores import Scores
from viewsmith.files.models import ModelFile
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.novel.data import ViewBatches, open_scenes
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.recipe import negative_log_likelihood
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.inference import BEST, SweepRenderer
from viewsmith.novel.sweep.network import Sweep
from viewsmith.novel.sweep.own_shots import Albums
from viewsmith.progress import tracked
from viewsmith.scenes.rooms import RoomKind, make_room
from viewsmith.scenes.seeds import stream

SCENES, BATCH, SIGMA = 500, 10, 0.7


def score_novel_views(file: ModelFile, data: Path | None = None, count: int | None = None, views: int = 4) -> Scores:
    """Of a GQN's rows, only the posterior's has seen the target; it gives the ELBO's parts."""
    if file.kind == Sweep.kind:
        return _score_sweep(file, data, count, views)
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


def _score_sweep(file: ModelFile, data: Path | None, count: int | None, views: int) -> Scores:
    """On ring rooms and records, the targets and their views are those that a GQN is scored with."""
    device, albums = best_device(), Albums(data, "test", 0, run=1) if data else None
    model = channels_last(Sweep.from_file(file).to(device))
    scores = Scores(f"{data or 'unseen procedural rooms (ring)'}, {views} context views")
    numbers = range(albums.at_most(count or SCENES) if albums else count or SCENES)
    for number in tracked(numbers, "scoring", len(numbers)):
        album, renderer = albums(number) if albums else _ring_room(number), SweepRenderer(model, device)
        if len(album.cameras) <= views:
            raise InputError(f"a scene has {len(album.cameras)} views, too few for {views} and 1 to query")
        *context, query = stream("views", 0, number).permutation(len(album.cameras))[: views + 1].tolist()
        target = album.cameras[query]
        for index in context:
            renderer.add(partial(album.original, index), album.cameras[index])
        nearest = min(context, key=lambda index: np.linalg.norm(album.cameras[index].position - target.position))
        truth = from_pictures(album.original(query)[None])
        drawn = next(renderer.views([target], range(views), BEST)).picture
        for entry, picture in ("model", drawn), ("nearest view", album.original(nearest)):
            image = F.interpolate(from_pictures(picture[None]), truth.shape[2:], mode="area")
            scores.add(entry, psnr=psnr(image, truth), ssim=ssim(image, truth))
    return scores


def _ring_room(number: int) -> Album:
    room, album = make_room("ring", "test", number), Album()
    for index, camera in enumerate(room.cameras):
        album.add(partial(room.picture, index), camera)
    return album
