"""Scores of top views, over the ground in the camera's view."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from viewsmith.bird.bridgegan.inference import Translator
from viewsmith.bird.bridgegan.recipe import open_triples
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import Samples, Triples, collate
from viewsmith.bird.models import TopViewModel, model_from_file
from viewsmith.evaluation.scores import Scores
from viewsmith.files.models import ModelFile
from viewsmith.geometry import GroundGrid
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures
from viewsmith.nn.lpips import LPIPS, Backbone
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.progress import tracked
from viewsmith.training.recipe import Batch

STREETS, BATCH = 200, 4
BLUR_SIGMA, CLAMP_SPREAD = 4.0, 0.08


def score_top_views(
    file: ModelFile | None,
    data: Path | None = None,
    hints: CameraHints | None = None,
    count: int | None = None,
    lpips: Backbone | None = "vgg",
) -> Scores:
    """Score a model, if there is one, beside the flat warp and the cheap ways of flattering that."""
    model = model_from_file(file) if file else None
    grid = model.grid if isinstance(model, Translator) else GroundGrid()
    triples = open_triples(data, "test", grid, hints, count or STREETS)
    distance = channels_last(LPIPS(lpips).to(best_device())) if lpips else None
    scores = Scores(data_name(data))
    for numbers, batch in batches_of(triples, min(count or len(triples), len(triples))):
        flat, truth, in_view = batch["homography"], batch["bird"], batch["in_view"]
        with torch.inference_mode():
            entries = {"model": drawn_views(model, triples, numbers, batch)} if model else {}
            clamp = clamped(flat, in_view)
            entries |= {
                "flat": flat,
                "flat, blurred": blurred(flat, in_view),
                "flat, clamped": clamp,
                "flat, clamped and blurred": blurred(clamp, in_view),
            }
            true_features = distance.features(truth) if distance else []
            for entry, views in entries.items():
                views = as_saved(views, in_view)
                scores.add(entry, psnr=psnr(views, truth, in_view), ssim=ssim(views, truth, in_view))
                if distance and entry in ("model", "flat"):
                    scores.add(entry, **{f"lpips_{lpips}": distance.between(distance.features(views), true_features)})
    return scores


def data_name(data: Path | None) -> str:
    return str(data or "unseen procedural streets")


def batches_of(samples: Samples, count: int) -> Iterator[tuple[range, Batch]]:
    """Yield the first `count` samples, a few at a time, with their numbers."""
    starts = range(0, count, BATCH)
    for start in tracked(starts, "scoring", len(starts)):
        numbers = range(count)[start : start + BATCH]
        batch = collate([samples[number] for number in numbers])
        yield numbers, {name: values.to(best_device()) for name, values in batch.items()}


def drawn_views(model: TopViewModel, triples: Triples, numbers: Sequence[int], batch: Batch) -> Tensor:
    if isinstance(model, Translator):  # it needs no camera, so pairs that come already warped will do
        with fast_precision(model.device):
            return model.network(batch[model.network.settings.sources[0]])
    drawn = [finish().picture for finish in model.begin([triples.front(number) for number in numbers])]
    return from_pictures(np.stack(drawn)).to(batch["bird"].device)


def as_saved(views: Tensor, in_view: Tensor) -> Tensor:
    """Black outside the camera's view, and in 8 bits."""
    return (views * in_view * 255).round() / 255


def blurred(views: Tensor, in_view: Tensor, sigma: float = BLUR_SIGMA) -> Tensor:
    """Blur within the view, so that the black around it does not bleed in."""
    stacks = torch.cat([views * in_view, in_view], dim=1).movedim(1, -1).contiguous().cpu().numpy()
    soft = (
        torch.from_numpy(np.stack([cv2.GaussianBlur(stack, (0, 0), sigma) for stack in stacks]))
        .movedim(-1, 1)
        .to(views.device)
    )
    return soft[:, :3] / soft[:, 3:].clamp(min=1e-6)


def clamped(views: Tensor, in_view: Tensor, spread: float = CLAMP_SPREAD) -> Tensor:
    """Hold every colour near the median of the view's nearer half, which is mostly road."""
    near = views.where(in_view > 0, torch.nan)[:, :, views.shape[2] // 2 :]
    median = near.flatten(2).nanmedian(dim=2).values.nan_to_num(0.5)[..., None, None]
    return views.clamp(median - spread, median + spread)
