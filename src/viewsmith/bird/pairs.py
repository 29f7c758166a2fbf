"""Triples from a user's folder of pairs."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.data import triple
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.files.calibrations import read_calibration
from viewsmith.files.pairs import Pair, Split, list_pairs, read_at_size, same_shape
from viewsmith.files.pictures import picture_size, read_picture
from viewsmith.geometry import Array, GroundGrid, Mask, RoadCamera, TopViewPlacement
from viewsmith.geometry.warp import Warp
from viewsmith.scenes.pool import Sample

NEEDED_OPTIONS = {"focal_px": "--camera, --focal or --fov", "height_m": "--height", "pitch_deg": "--pitch"}


class PairTriples:
    def __init__(self, folder: Path, split: Split, grid: GroundGrid, hints: CameraHints | None = None) -> None:
        found = list_pairs(folder, split)
        self.pairs, self.grid, first = found.pairs, grid, found.pairs[0]
        if first.homography:
            return
        hints = hints or CameraHints()
        hints = replace(hints, file=hints.file or found.camera_file)
        self._front_size, self._top_size = picture_size(first.front), picture_size(first.bird)
        camera = _given_camera(hints, self._front_size, folder)
        placement = hints.calibration.top_view if hints.calibration else None
        if placement is None and found.camera_file and found.camera_file != hints.file:
            placement = read_calibration(found.camera_file).top_view
        pixels = (placement or _filling(grid, self._top_size, folder)).to_pixels(grid.centres())
        self._top_warp = Warp(pixels, np.asarray(((pixels >= 0) & (pixels <= self._top_size)).all(axis=-1)))
        self._front_warp = _SharedWarp(camera, grid, self._top_warp.valid)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, number: int) -> Sample:
        pair = self.pairs[number]
        if pair.homography:
            return self._already_warped(pair, pair.homography)
        vehicles = self._top_view(pair.vehicles).max(axis=-1) > 127 if pair.vehicles else None
        front = read_at_size(pair.front, self._front_size)
        return triple(self._front_warp, front, self._top_view(pair.bird), vehicles)

    def front(self, number: int) -> tuple[Array, GroundWarp]:
        if self.pairs[number].homography:
            raise InputError(
                "these pairs come already warped, with no camera, so only a BridgeGAN can be scored on them"
            )
        return read_at_size(self.pairs[number].front, self._front_size), self._front_warp

    def _top_view(self, path: Path) -> Array:
        return self._top_warp(read_at_size(path, self._top_size))

    def _already_warped(self, pair: Pair, homography: Path) -> Sample:
        size = self.grid.columns, self.grid.rows
        paths = {"homography": homography, "bird": pair.bird, "frontal": pair.front}
        views = {
            name: cv2.resize(read_picture(path), size, interpolation=cv2.INTER_AREA) for name, path in paths.items()
        }
        nothing = np.zeros(size[::-1], np.uint8)
        return views | {"in_view": ~nothing, "vehicles": nothing}


class _SharedWarp(GroundWarp):
    """Keeps only the ground that the top views show too (the paper's §4.1)."""

    def __init__(self, camera: RoadCamera, grid: GroundGrid, covered: Mask) -> None:
        super().__init__(camera, grid)
        self.valid = self.valid & covered
        if not self.valid.any():
            raise InputError("the front and top views share none of the grid: check top_view in the camera file")

    def __call__(self, picture: Array) -> Array:
        return super().__call__(picture) * self.valid[..., None]


def _given_camera(hints: CameraHints, size: tuple[int, int], folder: Path) -> RoadCamera:
    known = hints.camera_for(*size)
    if missing := [option for name, option in NEEDED_OPTIONS.items() if known.origins[name] != "given"]:
        raise InputError(
            f"the camera of {folder} is not known: run viewsmith calibrate --pairs {folder}, "
            f"or give {' and '.join(missing)}"
        )
    return known.camera


def _filling(grid: GroundGrid, size: tuple[int, int], folder: Path) -> TopViewPlacement:
    """Top views with no placement show the grid, at any resolution."""
    if not same_shape(size, (grid.columns, grid.rows)):
        raise InputError(
            f"the top views are {size[0]}×{size[1]}, another shape than the {grid.columns}×{grid.rows} grid: "
            f"run viewsmith calibrate --pairs {folder} to place them"
        )
    return TopViewPlacement.of_grid(replace(grid, resolution_m=2 * grid.side_m / size[0]))
