"""Direct alignment: Gauss-Newton steps on the difference between warped front views and top views."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from viewsmith.bird.calibration.guess import SCALES, Guess
from viewsmith.bird.calibration.views import GreyPairs, contrast, interior
from viewsmith.geometry import Array
from viewsmith.geometry.lens import pixel_centres

OUTLIER_CONTRAST = 0.5
"""Larger differences count less: they are mostly things that stand above the ground."""
SETTLED_PX = 0.02
NUDGE = 1e-5


@dataclass(frozen=True)
class Agreement:
    """Correlations of the two views' slopes, over the ground that both show."""

    across: float
    along: float
    """Straight lane lines leave this near zero; without it, nothing fixes the focal length."""
    pixels: int

    @property
    def evidence(self) -> float:
        return (self.across + self.along) * np.sqrt(self.pixels)


def agreement(pairs: GreyPairs, guess: Guess) -> Agreement:
    warped, valid = pairs.warped(guess)
    # Masking the top views too would give both the mask's edge to agree on.
    fronts, tops, inner = contrast(warped, valid), contrast(pairs.tops), interior(valid, 2)

    def correlation(axis: int) -> float:
        front, top = (np.gradient(views, axis=axis)[:, inner] for views in (fronts, tops))
        return float(np.vdot(front, top) / (np.linalg.norm(front) * np.linalg.norm(top) + 1e-9))

    return Agreement(correlation(2), correlation(1), int(inner.sum()) * len(tops))


def align(pairs: GreyPairs, guess: Guess, free: Sequence[str], blur_px: float, steps: int) -> Guess:
    tops = contrast(pairs.tops, blur_px=blur_px)
    plan = pixel_centres(tops.shape[2], tops.shape[1])
    for _ in range(steps):
        warped, valid = pairs.warped(guess)
        inner = interior(valid, 2)
        if not inner.any():
            break
        fronts = contrast(warped, valid, blur_px)
        front_slopes, top_slopes = (
            np.stack([slope[:, inner] for slope in np.gradient(views, axis=(2, 1))]) for views in (fronts, tops)
        )
        differences = (fronts - tops)[:, inner]
        weights = 1 / (1 + (differences / OUTLIER_CONTRAST) ** 2)
        slopes = (front_slopes + top_slopes) / 2
        # Only slopes that both views have resist a shift; counting the others would make the steps tiny.
        shared = np.einsum("inp,jnp->pij", weights * front_slopes, top_slopes)
        stiffness = (np.einsum("inp,jnp->pij", weights * slopes, slopes) + 2 * shared) / 3
        flow = _flow(guess, free, plan[inner])
        flat = flow.reshape(-1, len(free))
        pull = np.einsum("inp,np->pi", slopes, weights * differences).ravel()
        step = np.linalg.lstsq(flat.T @ (stiffness @ flow).reshape(flat.shape), flat.T @ pull)[0]
        moved_px = np.sqrt(np.mean((flat @ step) ** 2))
        # The slopes say nothing about shifts larger than the blur.
        step /= max(
            1,
            moved_px / blur_px,
            *(abs(size) / 0.2 for name, size in zip(free, step, strict=True) if name in SCALES),
        )
        guess = guess.moved(free, step)
        if moved_px < SETTLED_PX * blur_px:
            break
    return guess


def _flow(guess: Guess, free: Sequence[str], plan: Array) -> Array:
    """Return how the warped picture moves at each point as each value grows: points × 2 × values."""

    def homography(guess: Guess) -> Array:
        return np.diag([guess.focal_px, guess.focal_px, 1]) @ guess.rays_from_plan

    nudged = [guess.moved(free, step) for step in NUDGE * np.eye(len(free))]
    changes = [np.linalg.solve(homography(other), homography(guess)) for other in nudged]
    return np.stack([cv2.perspectiveTransform(plan[None], change)[0] - plan for change in changes], axis=-1) / NUDGE
