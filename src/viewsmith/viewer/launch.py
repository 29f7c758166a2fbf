"""From a user's input to its page, open in a browser."""

import os
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Thread

from viewsmith.bird.cameras import CameraHints
from viewsmith.errors import InputError
from viewsmith.files.models import locate_model
from viewsmith.files.pictures import PICTURE_SUFFIXES
from viewsmith.files.video import VIDEO_SUFFIXES
from viewsmith.geometry import GroundGrid
from viewsmith.progress import note
from viewsmith.viewer.road_page import RoadPage
from viewsmith.viewer.server import Page, Server


def open_page(
    source: Path,
    hints: CameraHints,
    grid: GroundGrid,
    models: Sequence[str] = (),
    *,
    road: bool = False,
    capture: bool = False,
    scene: int = 0,
) -> Page:
    """Unless told, take a picture, a video or anything with a road's options for a road, and the rest for captures."""
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if scene < 0:
        raise InputError("--scene must be at least 0")
    road, capture = road or hints != CameraHints() or grid != GroundGrid(), capture or scene > 0
    if road and capture:
        raise InputError("--capture and --scene go with neither --road nor a road's camera and grid")
    for model in set(models) - {"flat"}:
        locate_model(model, also=["flat"])
    name = source.resolve().name if source.is_dir() else source.name
    if road or (not capture and source.is_file() and source.suffix.lower() in (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES)):
        return RoadPage(name, source, hints, grid, models)
    # Imported late, as a road under `flat` needs no PyTorch.
    from viewsmith.novel.posing import needs_posing
    from viewsmith.novel.sources import open_capture
    from viewsmith.viewer.capture_page import CapturePage

    try:
        opened = open_capture(source, scene)
    except InputError as error:
        if capture or not needs_posing(source):
            raise
        raise InputError(f"{error}; for pictures of a road, add --road") from error
    return CapturePage(name, opened, models)


def serve(server: Server, page: Page, *, browser: bool) -> None:
    with closing(page):
        server.show(page)
        if not server.is_private:
            note("Anyone who can reach this address can see the pictures")
        print(server.url, flush=True)
        note("The viewer is at that address. Ctrl+C stops it")
        if browser and _has_screen():
            # Some browsers' commands return only when their window closes.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_until_interrupted()


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in the terminal."""
    return sys.platform in ("darwin", "win32") or bool(os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"})
