"""Procedural scenes as folders that the other commands, and other programs, can read."""

import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.atomic import filling, write_bytes
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import write_indexed, write_picture
from viewsmith.geometry import GroundGrid, RoadCamera, TopViewPlacement
from viewsmith.progress import tracked
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.rooms import RoomKind, make_room
from viewsmith.scenes.seeds import Split
from viewsmith.scenes.streets import Label, make_street

LABEL_COLOURS = (150, 200, 250), (128, 128, 128), (240, 70, 60), (250, 200, 50)
CHUNK = 16


def export_streets(folder: Path, counts: dict[Split, int], camera: RoadCamera, grid: GroundGrid, seed: int = 0) -> None:
    _check(folder, counts, seed)
    if not camera.ground_to_picture(grid.centres())[1].any():
        raise InputError("that camera sees none of the grid")
    with filling(folder) as staging:
        write_camera_file(staging / "camera.yaml", camera.lens, camera.mount, TopViewPlacement.of_grid(grid))
        _write_all(partial(_write_street, staging, camera, grid, seed), counts)


def export_rooms(
    folder: Path, counts: dict[Split, int], kind: RoomKind, views: int = 10, size: int = 64, seed: int = 0
) -> None:
    _check(folder, counts, seed)
    with filling(folder) as staging:
        _write_all(partial(_write_room, staging, kind, views, size, seed), counts)


def _check(folder: Path, counts: dict[Split, int], seed: int) -> None:
    if min(seed, *counts.values()) < 0 or not any(counts.values()):
        raise InputError("the counts and the seed cannot be negative, and there must be a scene to write")
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is not empty; choose a new folder")


def _write_all(write: Callable[[Split, int], None], counts: dict[Split, int]) -> None:
    jobs = [(split, number) for split, count in counts.items() for number in range(count)]
    write(*jobs.pop())  # here, so that the caster is compiled once and not by every worker
    workers = min(cv2.getNumberOfCPUs(), len(jobs) // CHUNK)
    if workers < 2:
        for job in tracked(jobs, "scenes", len(jobs)):
            write(*job)
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), partial(cv2.setNumThreads, 1))
    try:
        for _ in tracked(pool.map(write, *zip(*jobs, strict=True), chunksize=CHUNK), "scenes", len(jobs)):
            pass
    finally:
        pool.shutdown(cancel_futures=True)


def _write_street(folder: Path, camera: RoadCamera, grid: GroundGrid, seed: int, split: Split, number: int) -> None:
    def path(kind: str, suffix: str) -> Path:
        return folder / split / kind / f"{number:06}{suffix}"

    street = make_street(split, number, seed=seed)
    front, top = render(street.scene, camera.posed), render_top_view(street.scene, grid)
    write_picture(path("depth", ".png"), np.where(front.depth < 655, front.depth * 100 + 0.5, 0).astype(np.uint16))
    write_indexed(path("labels", ".png"), street.labels(front), LABEL_COLOURS)
    write_picture(path("vehicles", ".png"), (street.labels(top) == Label.VEHICLE).astype(np.uint8) * 255)
    write_bytes(
        path("footprints", ".json"),
        json.dumps([asdict(vehicle) for vehicle in street.vehicles.values()]).encode(),
    )
    write_picture(path("bird", ".png"), top.picture)
    write_picture(path("front", ".jpg"), front.picture)


def _write_room(folder: Path, kind: RoomKind, views: int, size: int, seed: int, split: Split, number: int) -> None:
    room, home = (
        make_room(kind, split, number, seed=seed, views=views, size=size),
        folder / split / f"{number:06}",
    )
    home.mkdir(parents=True)
    for view in range(views):
        (home / f"{view}.jpg").write_bytes(room.jpeg(view))
    write_transforms(home / "transforms.json", [(f"{view}.jpg", camera) for view, camera in enumerate(room.cameras)])
