"""viewsmith data"""

from dataclasses import replace
from typing import Literal

from viewsmith.cli.options import CameraOptions, GridOptions
from viewsmith.cli.parsing import Output
from viewsmith.errors import InputError


def run(
    world: Literal["streets", "rooms"],
    /,
    output: Output,
    camera: CameraOptions,
    grid: GridOptions,
    train: int | None = None,
    test: int | None = None,
    seed: int = 0,
    size: tuple[int, int] | None = None,
    kind: Literal["ring", "free", "shepard-metzler"] = "ring",
    views: int = 10,
) -> None:
    """Write procedural streets or rooms to a folder.

    Example: viewsmith data streets -o streets --train 1000 --test 100

    Args:
        world: Streets are front and top views with depth, labels and footprints; rooms are captures.
        output: A new folder.
        camera: The streets' camera; by default 70° wide, 1.5 m high and 5° down.
        train: Scenes for training; by default 40,000 streets or 10,000 rooms.
        test: Scenes for testing; by default a tenth as many.
        seed: Another seed gives other scenes.
        size: Width and height; by default 448 192 (or the camera file's) for streets and 64 64 for rooms.
        kind: Which rooms.
        views: Pictures of each room.
    """
    from viewsmith.files.pictures import check_picture_size
    from viewsmith.scenes.export import export_rooms, export_streets
    from viewsmith.scenes.seeds import Split

    train = (40_000 if world == "streets" else 10_000) if train is None else train
    counts: dict[Split, int] = {"train": train, "test": train // 10 if test is None else test}
    check_picture_size(*size or (1, 1))
    if world == "rooms":
        width, height = size or (64, 64)
        if width != height or min(views, width) < 1:
            raise InputError("rooms need square pictures, and at least one view")
        export_rooms(output, counts, kind, views, width, seed)
    else:
        hints = camera.hints()
        stored = hints.calibration
        if not (stored and stored.mount):
            hints = replace(hints, height_m=camera.height or 1.5, pitch_deg=5 if camera.pitch is None else camera.pitch)
        known = hints.camera_for(*size or ((stored.lens.width, stored.lens.height) if stored else (448, 192)))
        export_streets(output, counts, known.camera, grid.grid(), seed)
    print(f"{output}: {counts['train']} {world} for training and {counts['test']} for testing")
