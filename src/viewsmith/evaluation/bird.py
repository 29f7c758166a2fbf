"""Scores of top views, over the ground in the camera's view."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from viewsmith.bird.bridgegan.networks import BridgeGAN
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import StreetTriples, collate
from viewsmith.bird.lift.inference import Lifter
from viewsmith.bird.lift.network import Lift
from viewsmith.bird.lift.reader import Reader
from viewsmith.bird.pairs import PairTriples
from viewsmith.evaluation.scores import Scores
from viewsmith.files.models import ModelFile
from viewsmith.geometry import GroundGrid
from viewsmith.nn.device import best_device, channels_last, fast_precision, from_pictures
from viewsmith.nn.lpips import LPIPS, Backbone
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.progress import tracked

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
    device = best_device()
    lifter = Lifter(Reader(Lift.from_file(file))) if file and file.kind == "lift" else None
    network = channels_last(BridgeGAN.from_file(file).to(device)) if file and not lifter else None
    grid = network.settings.grid if network else GroundGrid()
    triples = PairTriples(data, "test", grid, hints) if data else StreetTriples("test", grid, count or STREETS)
    distance = channels_last(LPIPS(lpips).to(device)) if lpips else None
    scores, numbers = (
        Scores(str(data or "unseen procedural streets")),
        range(min(count or len(triples), len(triples))),
    )
    starts = numbers[::BATCH]
    for start in tracked(starts, "scoring", len(starts)):
        batch = {
            name: values.to(device)
            for name, values in collate([triples[n] for n in numbers[start : start + BATCH]]).items()
        }
        flat, truth, in_view = batch["homography"], batch["bird"], batch["in_view"]
        with torch.inference_mode():
            entries = {}
            if network:
                with fast_precision(device):
                    entries["model"] = network(batch[network.settings.sources[0]])
            if lifter:
                drawn = [
                    lifter.draw([picture], warp)[0]
                    for picture, warp in map(triples.front, numbers[start : start + BATCH])
                ]
                entries["model"] = from_pictures(np.stack([one.picture for one in drawn])).to(device)
            clamp = clamped(flat, in_view)
            entries |= {
                "flat": flat,
                "flat, blurred": blurred(flat, in_view),
                "flat, clamped": clamp,
                "flat, clamped and blurred": blurred(clamp, in_view),
            }
            true_features = distance.features(truth) if distance else []
            for entry, views in entries.items():
                views = (views * in_view * 255).round() / 255
                scores.add(entry, psnr=psnr(views, truth, in_view), ssim=ssim(views, truth, in_view))
                if distance and entry in ("model", "flat"):
                    scores.add(entry, **{f"lpips_{lpips}": distance.between(distance.features(views), true_features)})
    return scores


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
