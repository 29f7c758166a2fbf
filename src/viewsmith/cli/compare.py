"""viewsmith compare"""

import math
from pathlib import Path
from typing import Annotated, Literal

import tyro

from viewsmith.cli.options import CameraOptions, GridOptions
from viewsmith.cli.parsing import Output
from viewsmith.errors import InputError

MINUTES = {"bird": 20.0, "novel": 35.0}


def run(
    job: Literal["bird", "novel"],
    /,
    output: Output,
    camera: CameraOptions,
    grid: GridOptions,
    minutes: float | None = None,
    steps: int | None = None,
    entries: tuple[str, ...] = (),
    models: tuple[str, ...] = (),
    data: Path | None = None,
    count: int | None = None,
    seed: int = 0,
    paper_size: bool = False,
    overrides: Annotated[tuple[str, ...], tyro.conf.arg(name="set", metavar="NAME=VALUE ...")] = (),
    lpips: Literal["vgg", "alex", "none"] = "vgg",
    rooms: Literal["ring", "free", "shepard-metzler"] = "ring",
    views: int = 4,
) -> None:
    """Train a paper's models on one budget, score them on one test set, and write a report.

    The same command again resumes. Only --entries and --models may change from one call to the next.

    Example: viewsmith compare bird -o runs/bird --entries flat pix2pix bridgegan

    Args:
        job: Top views (the BridgeGAN paper) or novel views (the GAQN paper).
        output: The comparison's folder. The results are report.html and results.json in it.
        camera: For bird: the camera of a folder of pairs that has no camera file.
        grid: For bird: the ground to show.
        minutes: Training time for each entry; by default 20 for bird and 35 for novel.
        steps: Training steps for each entry, in place of a time.
        entries: Do only these now. For bird: flat, pix2pix, cyclegan, discogan, cogan, bridgegan,
            bridgegan-no-frontal, -no-homography, -no-cycle, -no-feature, -reseeded, and lift. For novel:
            nearest-view, gqn, gqn-gan, gqn-lsgan, gaqn, gaqn-reseeded, sweep and sweep-shipped.
        models: Model files, runs or shipped models, to score beside the entries as they are.
        data: A folder of pairs, DeepMind's records or a folder of captures. Procedural scenes by default.
        count: Test samples; by default 200 for bird and 500 for novel.
        seed: For training. The test set is always the same.
        paper_size: Train the papers' sizes, which need a GPU, and not the -small presets.
        overrides: Change a setting in every preset that has it, as in --set batch_size=8.
        lpips: For bird: the network for LPIPS. The BridgeGAN paper's is alex.
        rooms: For novel: which procedural rooms.
        views: For novel: context views.
    """
    from viewsmith.evaluation.comparison.bird import BirdJob
    from viewsmith.evaluation.comparison.folder import Folder
    from viewsmith.evaluation.comparison.job import Job
    from viewsmith.evaluation.comparison.novel import NovelJob
    from viewsmith.evaluation.comparison.plan import Plan
    from viewsmith.evaluation.comparison.results import results_table
    from viewsmith.evaluation.comparison.running import compare

    if steps is not None and minutes is not None:
        raise InputError("give --steps or --minutes, not both")
    for option, value in {"minutes": minutes, "steps": steps, "count": count, "views": views}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{option} must be above zero, not {value:g}")
    if job == "novel" and (camera, grid, lpips) != (CameraOptions(), GridOptions(), "vgg"):
        raise InputError("the camera, the grid and --lpips are for compare bird")
    if job == "bird" and (rooms, views) != ("ring", 4):
        raise InputError("--rooms and --views are for compare novel")
    work: Job = (
        BirdJob(output, data, camera.hints(), grid.grid(), count, None if lpips == "none" else lpips)
        if job == "bird"
        else NovelJob(data, rooms, count, views)
    )
    minutes = None if steps else minutes or MINUTES[job]
    plan = Plan(work, Folder(output), data, steps, minutes, seed, paper_size, overrides)
    print(results_table(compare(plan, plan.chosen(entries, models))), plan.folder.report, sep="\n")
