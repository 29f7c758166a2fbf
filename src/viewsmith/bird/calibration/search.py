"""The rough pre-warp: try many cameras, and find each one's place in the top views by FFT."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft
from scipy.stats import qmc

from viewsmith.bird.calibration.guess import Guess
from viewsmith.bird.calibration.views import GreyPairs, contrast
from viewsmith.geometry import Array

PATCH_CELLS = 64, 56
CANVAS_STEP = 64
SPANS_IN_HEIGHTS = np.geomspace(7, 56, 20)
"""The top view's longer side."""
FAMILIES = {11: (0, 18), 5: (18, math.inf)}
"""Cells per camera height, and the spans that they serve. In that unit one patch fits many scales."""
RETRIES = 16


@dataclass(frozen=True)
class _Range:
    quantiles: tuple[float, ...]
    trials: int
    kick: float
    """About how far off a value can be and still show its peak."""


RANGES = {
    "focal_px": _Range((math.log(0.28), math.log(1.6)), 5, 0.1),
    "pitch_deg": _Range((-9, -1, 4, 9, 17, 32), 14, 0.8),
    "roll_deg": _Range((-4, -1, 1, 4), 3, 1.0),
    "yaw_deg": _Range((-8, -2, 2, 8), 2, 2.0),
}


def rough_guesses(pairs: GreyPairs, start: Guess, free: Sequence[str], count: int) -> list[Guess]:
    """Return likely cameras: the best of an even spread, each moved to the best of some tries near it."""
    side, names = max(pairs.tops.shape[1:]), [name for name in RANGES if name in free]
    spans = SPANS_IN_HEIGHTS if "height" in free else [side / start.height]
    families = [
        _Family(pairs, cells, heights)
        for cells, (low, high) in FAMILIES.items()
        if (heights := [side / span for span in spans if low <= span < high])
    ]
    trials = [(*family.place(guess), family) for guess in _spread(start, names) for family in families]
    rng, guesses = np.random.default_rng(0), []
    for score, guess, family in sorted(trials, key=lambda trial: -trial[0])[:count]:
        for kick in rng.normal(0, [RANGES[name].kick for name in names], (RETRIES, len(names))):
            score, guess = max((score, guess), family.place(guess.moved(names, kick)), key=lambda one: one[0])
        guesses.append(guess)
    return guesses


def _spread(start: Guess, names: Sequence[str]) -> list[Guess]:
    """Unlike a lattice, a Halton sequence never tries one value twice."""
    ranges = [RANGES[name] for name in names]
    origin = {name: start.base_lens.width if name == "focal_px" else 0 for name in names}
    shares = qmc.Halton(len(names), seed=0).random(math.prod(one.trials for one in ranges)) if names else [[]]
    steps = [
        [
            np.interp(share, np.linspace(0, 1, len(one.quantiles)), one.quantiles)
            for share, one in zip(row, ranges, strict=True)
        ]
        for row in shares
    ]
    return [replace(start, **origin).moved(names, np.array(step)) for step in steps]  # type: ignore[arg-type]


def _spectra(pictures: Array, canvas: tuple[int, ...]) -> Array:
    """One axis at a time, so that the rows of padding are not transformed."""
    return fft.fft(fft.rfft(pictures, canvas[1]), canvas[0], axis=1)


class _Family:
    """The top views at several scales, to compare with one patch of the warped front views."""

    def __init__(self, pairs: GreyPairs, cells_per_height: int, heights: Sequence[float]) -> None:
        self.pairs, self.cells_per_height = pairs, cells_per_height
        self.scales = [_Tops(pairs, cells_per_height / height) for height in heights]

    def place(self, guess: Guess) -> tuple[float, Guess]:
        guess = self._over_patch(guess)
        patches = contrast(*self.pairs.warped(guess, PATCH_CELLS))
        spectra = {canvas: _spectra(patches, canvas).conj() for canvas in {one.canvas for one in self.scales}}
        return max((tops.place(guess, spectra[tops.canvas]) for tops in self.scales), key=lambda one: one[0])

    def _over_patch(self, guess: Guess) -> Guess:
        """Start the patch at the nearest ground in view, where a wrong angle matters least."""
        rows, columns = PATCH_CELLS
        lens, yaw = guess.camera.lens, math.radians(guess.yaw_deg)
        steepest = math.radians(guess.pitch_deg) + math.atan((lens.height - lens.cy) / lens.fy)
        reach = rows / 2 + self.cells_per_height / math.tan(max(steepest, 0.05))
        column, row = columns / 2 + reach * math.sin(yaw), rows / 2 + reach * math.cos(yaw)
        return replace(guess, height=self.cells_per_height, column=column, row=row)


class _Tops:
    def __init__(self, pairs: GreyPairs, factor: float) -> None:
        tops = contrast(pairs.with_tops_scaled(factor).tops)
        self.factor, self.shape = factor, np.array(tops.shape[1:])
        # The patch's middle lies in the top view, so half a patch of padding keeps it from wrapping round.
        padded = np.maximum(self.shape + np.array(PATCH_CELLS) // 2, PATCH_CELLS)
        self.canvas = tuple(-(-padded // CANVAS_STEP) * CANVAS_STEP)
        self.spectra = _spectra(tops, self.canvas)

    def place(self, guess: Guess, patch_spectra: Array) -> tuple[float, Guess]:
        """Return how far the best shift stands out from the others, and the guess moved by it."""
        scores = fft.irfft2((self.spectra * patch_spectra).sum(axis=0), self.canvas)
        spread = np.sqrt(np.vdot(scores, scores) / self.shape.prod())
        middle = np.array(PATCH_CELLS) // 2
        down, across = (np.unravel_index(scores.argmax(), self.canvas) + middle) % self.canvas - middle
        placed = replace(guess, column=guess.column + across, row=guess.row + down)
        return scores.max() / (spread + 1e-9), placed.rescaled(1 / self.factor)
