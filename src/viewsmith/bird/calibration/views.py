"""Grey pairs, and the local contrast by which a front view is compared with a top view."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from viewsmith.bird.calibration.guess import Guess
from viewsmith.geometry import Array, Mask
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.warp import Warp

NOISE_LEVELS = 2.0
"""Contrast well below this many grey levels is not amplified."""
FEWEST_FOR_MEAN = 4


@dataclass(frozen=True)
class GreyPairs:
    """Both are float32, pairs × height × width."""

    fronts: Array
    tops: Array

    def with_tops_scaled(self, factor: float) -> Self:
        return type(self)(self.fronts, np.stack([scaled(top, factor) for top in self.tops]))

    def warped(self, guess: Guess, shape: tuple[int, ...] | None = None) -> tuple[Array, Mask]:
        """Lay the front views on the guess's plan, by default that of the top views."""
        rows, columns = shape or self.tops.shape[1:]
        warp = Warp(*guess.to_picture(pixel_centres(columns, rows)))
        return np.stack([warp(front) for front in self.fronts]), warp.valid


def scaled(picture: Array, factor: float) -> Array:
    """Giving the factor, not a size, keeps it exact on both axes."""
    return cv2.resize(
        picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    )


def interior(mask: Mask, margin_px: int) -> Mask:
    return cv2.erode(mask.view(np.uint8), np.ones((2 * margin_px + 1,) * 2, np.uint8)) > 0


def contrast(pictures: Array, valid: Mask | None = None, blur_px: float = 1.0) -> Array:
    """Band-pass and normalise locally, as the two views differ in exposure and sharpness."""
    weights = np.ones(pictures.shape[1:], np.float32) if valid is None else valid.astype(np.float32)

    def smooth(values: Array, sigma: float) -> Array:
        size = (2 * round(2.5 * sigma) + 1,) * 2
        total = np.maximum(cv2.GaussianBlur(weights, size, sigma), 1e-6)
        return np.stack([cv2.GaussianBlur(one * weights, size, sigma) for one in values]) / total

    band = smooth(pictures, blur_px) - smooth(pictures, 2.5 * blur_px)
    normal = weights * band / np.sqrt(smooth(band**2, 3 * blur_px) + NOISE_LEVELS**2)
    # What every pair shares (a bonnet, the car's own lane) would fit the wrong partner just as well.
    return normal - normal.mean(axis=0) if len(pictures) >= FEWEST_FOR_MEAN else normal
