"""viewsmith novel"""

import math
from dataclasses import replace
from pathlib import Path

from viewsmith.cli.parsing import Output
from viewsmith.defaults import NOVEL_MODEL, SAMPLING_MODEL
from viewsmith.errors import InputError

ORBIT_FRAMES = 100


def run(
    capture: Path,
    /,
    output: Output,
    at: Path | None = None,
    orbit: int | None = None,
    model: str | None = None,
    layers: bool = False,
    fast: bool = False,
    refine: float | None = None,
    samples: int = 0,
    scene: int = 0,
    views: int | None = None,
    width: int | None = None,
) -> None:
    """Draw new views from photos or a video of a still scene.

    Example: viewsmith novel photos/ -o orbit.mp4

    Args:
        capture: A folder of photos, a video, transforms.json, a COLMAP or LLFF folder, or DeepMind's records.
        output: A folder of pictures, or a video or GIF.
        at: The poses to draw, in the transforms.json format.
        orbit: Draw this many frames along a path that suits the capture; without --at, 100.
        model: sweep, gaqn-small, or a model file. By default sweep; with --samples, gaqn-small.
        layers: Also give depth, and a map of what was seen and what was generated.
        fast: Draw a quick preview.
        refine: First adapt the model to these pictures for this many seconds.
        samples: Also draw this many samples from a GQN's prior, and a map of where they disagree.
        scene: Which scene of the records, from 0.
        views: Use only the first so many pictures.
        width: The orbit's width in pixels; by default, the capture's, up to 1280 on the longer side.
    """
    from viewsmith.files.captures import read_poses
    from viewsmith.files.pictures import check_picture_size
    from viewsmith.novel.convert import Wanted, check_output, write_views
    from viewsmith.novel.scene import Scene
    from viewsmith.novel.sources import open_capture

    if at and (orbit is not None or width is not None):
        raise InputError("--at has its own poses and sizes, so it goes with neither --orbit nor --width")
    if min(samples, scene) < 0 or any(count is not None and count < 1 for count in (orbit, views, width)):
        raise InputError("--orbit, --views and --width must be at least 1, and --samples and --scene at least 0")
    check_picture_size(width or 1, width or 1)
    frames = orbit or ORBIT_FRAMES
    if not at and (output / f"{frames:04}.png").exists():
        raise InputError(f"{output} holds a longer orbit, whose frames would mix with these; choose another folder")
    if refine is not None and not 0 < refine < math.inf:
        raise InputError(f"--refine takes a time above zero, not {refine:g} seconds")
    if at and not at.is_file():
        raise InputError(f"{at} does not exist, or is no file")
    check_output(output, capture)
    encoded = Scene(model or (SAMPLING_MODEL if samples else NOVEL_MODEL))
    loaded = open_capture(capture, scene)
    encoded.load(replace(loaded, views=loaded.views[:views]))
    named = (
        read_poses(at, loaded)
        if at
        else [(f"{index:04}.png", camera) for index, camera in enumerate(encoded.orbit(frames, width))]
    )
    if refine is not None:
        encoded.check([camera for _, camera in named])
        encoded.refine(refine)
    write_views(encoded, named, output, [capture, *(view.path for view in loaded.views)], Wanted(samples, layers, fast))
    print(f"{output}: {len(named)} views")
