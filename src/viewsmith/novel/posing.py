"""Poses for bare photos or a video, found once by COLMAP and kept as a transforms.json."""

import hashlib
import json
import math
import os
import shutil
from collections import defaultdict
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from viewsmith.errors import InputError, needs_extra
from viewsmith.files.atomic import filling
from viewsmith.files.captures import Capture, View, find_capture, read_capture, write_transforms
from viewsmith.files.captures.capture import some_of
from viewsmith.files.pictures import PICTURE_SUFFIXES, exif_focal_px, list_pictures, read_picture, write_picture
from viewsmith.files.video import VIDEO_SUFFIXES, VideoReader
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.progress import note, tracked
from viewsmith.scenes.pool import cache_folder

STAMP = "viewsmith_posed"
"""The key that marks a transforms.json as ours. Its value changes when the pictures do."""
LONG_SIDE, FEATURES = 1024, 3000
MOST_FRAMES, MOST_PHOTOS = 60, 1000
ALL_PAIRS_UP_TO = 30
"""Beyond this many pictures, each is matched only with those near it in name order."""
USUAL_FOV_DEG = 60.0
SAMPLED_BYTES = 1 << 17


def needs_posing(source: Path) -> bool:
    if not source.is_dir():
        return source.is_file() and source.suffix.lower() in (*VIDEO_SUFFIXES, *PICTURE_SUFFIXES)
    found = find_capture(source)
    # A video's frames carry the video's stamp, which their folder cannot renew.
    ours = found is not None and (_stamp_in(found) or "").startswith("photos")
    return (found is None or ours) and bool(list_pictures(source))


def posed(source: Path) -> Capture:
    photos = list_pictures(source) if source.is_dir() else [source] if source.suffix.lower() in PICTURE_SUFFIXES else []
    if len(photos) == 1:
        return _single(photos[0])
    if len(photos) > MOST_PHOTOS:
        raise InputError(f"{source} has {len(photos)} pictures; poses can be found for at most {MOST_PHOTOS}")
    stamp = f"{'photos' if photos else 'video'} {_fingerprint(photos or [source])}"
    home = source if photos else source.with_name(f"{source.name}.frames")
    if _stamp_in(home / "transforms.json") != stamp and not os.access(source if photos else source.parent, os.W_OK):
        home = cache_folder() / "poses" / hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]
    if _stamp_in(file := home / "transforms.json") != stamp:
        if not photos and home.exists() and _stamp_in(file) is None:
            raise InputError(f"{home} is in the way of the video's frames; move it")
        with filling(home) as staging:
            # It may have been edited, and paths may have been saved in its axes.
            if replaced := _stamp_in(file):
                shutil.copy(file, backup := staging / f"{file.name}.{_fingerprint([file])}.bak")
            pictures = photos or _sharpest_frames(source, staging)
            cameras = _reconstruct(source, pictures)
            names = {path: path.name if path.parent in (home, staging) else str(path.resolve()) for path in cameras}
            write_transforms(staging / file.name, [(names[path], cameras[path]) for path in cameras], {STAMP: stamp})
        if lost := [path.name for path in pictures if path not in cameras]:
            note(f"No pose was found for {some_of(lost)}")
        note(f"The poses are kept in {file}")
        if replaced:
            note(f"The pictures have changed, so the poses have new axes and scale; the former are in {backup.name}")
    return read_capture(file)


def _fingerprint(paths: list[Path]) -> str:
    """Of names, sizes and some of each file, as reading all of a large capture would delay every run."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - SAMPLED_BYTES, 0) // 2)
            digest.update(os.fsencode(f"{path.name} {size}") + file.read(SAMPLED_BYTES))
    return digest.hexdigest()[:12]


def _stamp_in(file: Path) -> str | None:
    with suppress(OSError, ValueError, AttributeError):
        return stamp if isinstance(stamp := json.loads(file.read_bytes()).get(STAMP), str) else None
    return None


def _single(path: Path) -> Capture:
    height, width = read_picture(path).shape[:2]
    focal = exif_focal_px(path) or max(width, height) / 2 / math.tan(math.radians(USUAL_FOV_DEG / 2))
    view = View(path.name, Camera(Lens.from_focal(width, height, focal), np.eye(4)), path)
    return Capture([view], notes=["One picture says little of depth, so new views of it are guesses"])


def _shrunk(picture: Array, long_side: int) -> Array:
    scale = min(long_side / max(picture.shape[:2]), 1)
    size = max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _sharpest_frames(video: Path, folder: Path) -> list[Path]:
    """Write the sharpest frame of each stretch, as hand-held video blurs now and then."""
    with VideoReader(video) as reader:
        count = reader.frame_count or sum(1 for _ in reader)
    paths = []
    with VideoReader(video) as reader:
        frames = enumerate(frame for _, frame in tracked(reader, "frames", count))
        for stretch, some in groupby(frames, lambda numbered: numbered[0] * min(MOST_FRAMES, count) // count):
            _, best = max(some, key=lambda numbered: cv2.Laplacian(_shrunk(numbered[1], 480), cv2.CV_32F).var())
            paths.append(folder / f"{stretch:04}.jpg")
            write_picture(paths[-1], best)
    if reader.cut_off:
        note(reader.cut_off)
    return paths


def _reconstruct(source: Path, pictures: list[Path]) -> dict[Path, Camera]:
    with needs_extra("poses", "finding poses"):
        import pycolmap
    note(f"Finding the poses of {len(pictures)} pictures")
    loudness, pycolmap.logging.minloglevel = pycolmap.logging.minloglevel, int(pycolmap.logging.FATAL)
    try:
        with TemporaryDirectory() as scratch:
            sizes, database = _extract(pycolmap, pictures, Path(scratch)), Path(scratch) / "features.db"
            if len(pictures) <= ALL_PAIRS_UP_TO:
                pycolmap.match_exhaustive(database)
            else:
                pycolmap.match_sequential(database, pairing_options={"overlap": 5})
            # COLMAP's defaults are for thousands of pictures from far apart; a few close ones start no model.
            mapper = {"init_min_tri_angle": 4.0, "init_min_num_inliers": 50}
            options = {"min_model_size": 2, "random_seed": 0, "extract_colors": False, "mapper": mapper}
            options |= {"triangulation": {"ignore_two_view_tracks": len(pictures) > 4}}
            models = pycolmap.incremental_mapping(database, scratch, Path(scratch) / "models", options)
            if not models:
                raise InputError(
                    f"no poses were found for {source}: it takes sharp, overlapping pictures of a still scene, "
                    "from different places"
                )
            (best := Path(scratch) / "best").mkdir()
            max(models.values(), key=lambda model: model.num_reg_images()).write(best)
            views = read_capture(best).views
    finally:
        pycolmap.logging.minloglevel = loudness
    numbered = {int(view.path.stem): view.camera for view in views}
    return {
        pictures[n]: Camera(camera.lens.resized(*sizes[n]), camera.world_from_camera) for n, camera in numbered.items()
    }


def _extract(pycolmap: Any, pictures: list[Path], scratch: Path) -> list[tuple[int, int]]:
    """COLMAP gets small, upright copies: it ignores EXIF rotation, and reads fewer formats. Return the true sizes."""
    sizes, by_lens = [], defaultdict(list)
    for number, path in enumerate(tracked(pictures, "reading", len(pictures))):
        picture, focal = read_picture(path), exif_focal_px(path)
        small = _shrunk(picture, LONG_SIDE)
        write_picture(scratch / f"{number:04}.png", small)
        sizes.append((picture.shape[1], picture.shape[0]))
        by_lens[small.shape[:2], focal and round(focal * len(small) / len(picture))].append(f"{number:04}.png")
    for ((height, width), focal), names in by_lens.items():
        reader = {"camera_params": f"{focal},{width / 2},{height / 2},0"} if focal else {}
        sift = {"max_num_features": FEATURES, "first_octave": -1 if max(width, height) < 700 else 0}
        database, mode = scratch / "features.db", pycolmap.CameraMode.SINGLE
        pycolmap.extract_features(database, scratch, names, mode, reader, {"sift": sift})
    return sizes
