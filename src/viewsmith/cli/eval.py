"""viewsmith eval"""

import json
from pathlib import Path
from typing import Annotated, Literal

import tyro

from viewsmith.cli.options import CameraOptions
from viewsmith.errors import InputError


def run(
    model: str,
    /,
    camera: CameraOptions,
    data: Path | None = None,
    count: int | None = None,
    views: int = 4,
    lpips: Literal["vgg", "alex", "none"] = "vgg",
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False,
) -> None:
    """Score a model beside its baselines: the flat warp, or a copy of the nearest view.

    Example: viewsmith eval runs/mine/model.safetensors --data pairs

    Args:
        model: A shipped model's name, flat, or a model file.
        camera: The camera of a folder of pairs that has no camera file.
        data: A folder of pairs or of captures, or DeepMind's records. Unseen procedural scenes by default.
        count: How many samples; by default 200 streets, all pairs, or 500 scenes.
        views: Context views, for novel views.
        lpips: The network for LPIPS on top views. The BridgeGAN paper's is alex.
        as_json: Print JSON in place of a table.
    """
    from viewsmith.evaluation.bird import score_top_views
    from viewsmith.evaluation.novel import score_novel_views
    from viewsmith.files.models import read_model

    if views < 1 or (count is not None and count < 1):
        raise InputError("--count and --views must be at least 1")
    file = None if model == "flat" else read_model(model, also=["flat"])
    if file and file.kind in ("gqn", "sweep"):
        scores = score_novel_views(file, data, count, views)
    else:
        scores = score_top_views(file, data, camera.hints(), count, None if lpips == "none" else lpips)
    print(json.dumps(scores.to_json()) if as_json else scores.table())
