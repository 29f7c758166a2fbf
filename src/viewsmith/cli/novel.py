"""viewsmith novel"""

from pathlib import Path

from viewsmith.cli.parsing import Output
from viewsmith.errors import InputError

ORBIT_FRAMES = 100


def run(
    capture: Path,
    /,
    output: Output,
    at: Path | None = None,
    orbit: int | None = None,
    model: str = "gaqn-small",
    samples: int = 0,
    scene: int = 0,
    views: int | None = None,
    width: int | None = None,
) -> None:
    """Draw new views from posed pictures.

    Example: viewsmith novel room/transforms.json -o orbit.gif --samples 3

    Args:
        capture: transforms.json, a COLMAP or LLFF folder, or DeepMind's records.
        output: A folder of pictures, or a video or GIF.
        at: The poses to draw, in the transforms.json format.
        orbit: Draw this many frames round the scene; without --at, 100.
        model: gaqn-small, or a model file.
        samples: Also draw this many samples from the prior, and a map of where they disagree.
        scene: Which scene of the records, from 0.
        views: Use only the first so many pictures.
        width: The orbit's size in pixels; by default, the capture's.
    """
    from viewsmith.files.captures import read_poses
    from viewsmith.files.pictures import check_picture_size
    from viewsmith.novel.convert import load_views, write_views
    from viewsmith.novel.scene import Scene

    if at and (orbit is not None or width is not None):
        raise InputError("--at has its own poses and sizes, so it goes with neither --orbit nor --width")
    if min(samples, scene) < 0 or any(count is not None and count < 1 for count in (orbit, views, width)):
        raise InputError("--orbit, --views and --width must be at least 1, and --samples and --scene at least 0")
    check_picture_size(width or 1, width or 1)
    frames = orbit or ORBIT_FRAMES
    if not at and (output / f"{frames:04}.png").exists():
        raise InputError(f"{output} holds a longer orbit, whose frames would mix with these; choose another folder")
    encoded = Scene(model)
    loaded = load_views(encoded, capture, scene, views)
    named = (
        read_poses(at, loaded)
        if at
        else [(f"{index:04}.png", camera) for index, camera in enumerate(encoded.orbit(frames, width))]
    )
    write_views(encoded, named, output, [view.path for view in loaded.views], samples)
    print(f"{output}: {len(named)} views")
