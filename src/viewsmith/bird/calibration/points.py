"""A camera from ground points that were measured, and found in its picture."""

import math
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from viewsmith.bird.calibration.guess import Guess, as_estimated, fit_to_points, not_given
from viewsmith.bird.calibration.point_table import read_points
from viewsmith.bird.cameras import KnownCamera
from viewsmith.errors import InputError
from viewsmith.files.reading import blaming
from viewsmith.geometry import Array, Lens

FEWEST_POINTS = 4
LEAST_LENGTH, LEAST_BREADTH, MOST_ERROR = 0.03, 0.005, 0.004
"""Root mean squares, as parts of the picture's longer side."""
LEAST_GROUND_BREADTH = 0.01
"""As a part of the points' length on the ground."""
MOST_DOUBT = 0.1
"""How much a slip of one pixel may change the focal length."""
START_AIMS_DEG = (5, 0), (40, 0), (75, 0), (75, 180)
"""Pitch, and yaw away from the points: a steep camera sees the ground behind it too."""
START_FOCAL_FACTORS = 0.6, 1.8


@dataclass(frozen=True)
class PointFit:
    known: KnownCamera
    points: int
    error_px: float


def fit_points(path: Path, known: KnownCamera) -> PointFit:
    """Fit whatever `known` was not given."""
    pixels, ground, lines = read_points(path)
    lens, free, plan = known.camera.lens, not_given(known), ground * (1, -1)
    with blaming(path):
        _check_layout(pixels, ground, lines, lens)
        fits = [fit_to_points(start, free, plan, pixels) for start in _starts(known, free, ground)]
        guess, jacobian = min(fits, key=lambda fit: np.linalg.norm(fit[0].misses_px(plan, pixels)))
        misses = np.linalg.norm(guess.to_picture(plan)[0] - pixels, axis=1)
        if not (error_px := float(np.sqrt(np.mean(misses**2)))) <= MOST_ERROR * max(lens.width, lens.height):
            raise InputError(
                f"the best camera misses its points by {error_px:.1f} px, most of all on line "
                f"{lines[misses.argmax()]}; they must be in metres from the ground under the camera, right "
                "positive, and a lens that bends lines needs --camera"
            )
        if "focal_px" in free and np.linalg.norm(np.linalg.pinv(jacobian)[free.index("focal_px")]) > MOST_DOUBT:
            raise InputError("its points leave the focal length open; add near and far ones, or give --fov")
    guess = replace(guess, roll_deg=math.remainder(guess.roll_deg, 360), yaw_deg=math.remainder(guess.yaw_deg, 360))
    return PointFit(as_estimated(guess.camera, known), len(lines), error_px)


def _starts(known: KnownCamera, free: list[str], ground: Array) -> list[Guess]:
    """Look towards the points, as a camera may face any way."""
    base, (right, ahead) = Guess.of_camera(known.camera), ground.mean(axis=0)
    starts = []
    for (pitch, turn), factor in product(START_AIMS_DEG, START_FOCAL_FACTORS):
        values = {
            "focal_px": base.focal_px * factor,
            "height": np.linalg.norm(ground, axis=1).mean() * np.tan(np.radians(pitch)),
            "pitch_deg": pitch,
            "yaw_deg": np.degrees(np.arctan2(-right, ahead)) + turn,
        }
        starts.append(replace(base, **{name: values[name] for name in free if name in values}))
    return starts


def _check_layout(pixels: Array, ground: Array, lines: list[int], lens: Lens) -> None:
    if (count := len(np.unique(ground, axis=0))) < FEWEST_POINTS:
        raise InputError(f"it has {count} different points, and {FEWEST_POINTS} are needed")
    if (outside := ((pixels < 0) | (pixels > (lens.width + 1, lens.height + 1))).any(axis=1)).any():
        raise InputError(
            f"the pixel on line {lines[outside.argmax()]} is outside the {lens.width}×{lens.height} picture"
        )
    length, breadth = _extents(pixels) / max(lens.width, lens.height)
    if length < LEAST_LENGTH:
        raise InputError("its points are clustered; spread them from near to far and from left to right")
    ground_length, ground_breadth = _extents(ground)
    if breadth < LEAST_BREADTH or ground_breadth < LEAST_GROUND_BREADTH * ground_length:
        raise InputError("its points lie in a line; spread them from near to far and from left to right")


def _extents(points: Array) -> Array:
    return np.linalg.svd(points - points.mean(axis=0), compute_uv=False) / np.sqrt(len(points))
