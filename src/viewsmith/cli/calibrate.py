"""viewsmith calibrate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import tyro

from viewsmith.cli.options import CameraOptions
from viewsmith.errors import InputError
from viewsmith.progress import note


def run(
    picture: Annotated[Path | None, tyro.conf.arg(metavar="INPUT")] = None,
    /,
    *,
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"])] = None,
    pairs: Path | None = None,
    resolution: float | None = None,
    chessboard: Path | None = None,
    board: tuple[int, int] | None = None,
    points: Path | None = None,
    known: CameraOptions = CameraOptions(),  # noqa: B008
) -> None:
    """Find a camera's lens and mount, and write a camera file with a picture to check it by.

    Give a picture, folder or clip of a road, or --points, --pairs or --chessboard. Values that you give are held.

    Args:
        picture: A picture, folder or clip of a road; or the picture of --points.
        output: The camera file. With --pairs it defaults to camera.yaml in that folder.
        pairs: A folder of front views and their top views.
        resolution: Metres a pixel in the top views of --pairs.
        chessboard: A folder of photos of a chessboard.
        board: The chessboard's inner corners, across and down; 9 6 unless given.
        points: A text file with four or more rows of column, row, right_m, ahead_m.
    """
    from viewsmith.bird.calibration import modes
    from viewsmith.bird.calibration.output import Destination
    from viewsmith.files.pairs import CAMERA_FILE

    if [pairs, chessboard, points or picture].count(None) != 2:
        raise InputError("give one of --pairs FOLDER, --chessboard FOLDER, INPUT --points FILE or INPUT alone")
    for name, value, mode, source in (
        ("--resolution", resolution, "--pairs", pairs),
        ("--board", board, "--chessboard", chessboard),
    ):
        if value is not None and not source:
            raise InputError(f"{name} goes only with {mode}")
    if not (path := output or (pairs and pairs / CAMERA_FILE)):
        raise InputError("name the camera file with -o")
    destination = Destination.checked(path, (picture, points, known.camera), may_replace=bool(output))

    if pairs:
        report = modes.from_pairs(pairs, destination, known.hints(), resolution)
    elif chessboard:
        mount = replace(known, lens=None).hints()
        report = modes.from_chessboards(chessboard, board or (9, 6), known.lens or "radtan", destination, mount)
    elif picture and points:
        report = modes.from_points(picture, points, destination, known.hints())
    elif picture:
        report = modes.from_road(picture, destination, known.hints())
    else:
        raise InputError("--points needs the picture that they are in: viewsmith calibrate PICTURE --points FILE")
    print(*report, sep="\n")
    note(f"wrote {path}; check it by {destination.check_picture}")
