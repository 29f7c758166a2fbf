"""Tiling grey patterns. A material blends its two colours by one of them."""

from enum import IntEnum
from functools import cache

import cv2
import numpy as np

from viewsmith.geometry import Array

SIZE = 128
LEVELS = 7
VARIANTS = 12
PLAIN = -1


class Pattern(IntEnum):
    GRAIN = 0
    BLOTCHES = 1
    LEAVES = 2
    BRICKS = 3
    WINDOWS = 4
    STRIPES = 5
    DOTS = 6
    TILES = 7
    SHAPES = 8

    def pick(self, rng: np.random.Generator) -> int:
        """Return the number of one of this pattern's variants."""
        return self * VARIANTS + int(rng.integers(VARIANTS))


@cache
def pattern_bank() -> Array:
    """Return patterns × levels × SIZE × SIZE. Level n is blurred over 2**n texels, for distant surfaces."""
    rng = np.random.default_rng(0)
    sharp = np.stack([_draw(pattern, rng) for pattern in Pattern for _ in range(VARIANTS)]).clip(0, 1)
    spectra = np.fft.rfft2(sharp)
    levels = [np.fft.irfft2(spectra * np.exp(-2 * (4**level - 1) * _frequencies() ** 2)) for level in range(LEVELS)]
    return (np.stack(levels, axis=1).clip(0, 1) * 255).round().astype(np.uint8)


def _frequencies() -> Array:
    return np.hypot(np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE))


def _noise(rng: np.random.Generator, slope: float, lowest: float = 1) -> Array:
    """Noise of unit variance whose amplitude falls as frequency to the power `slope`."""
    gain = np.maximum(_frequencies() * SIZE, lowest) ** -slope
    gain[0, 0] = 0
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIZE, SIZE))) * gain)
    return noise / noise.std()


def _draw(pattern: Pattern, rng: np.random.Generator) -> Array:
    y, x = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE
    uniform = rng.uniform
    match pattern:
        case Pattern.GRAIN:
            return 0.5 + 0.2 * _noise(rng, uniform(0.5, 1.1))
        case Pattern.BLOTCHES:
            return 0.5 + 0.22 * _noise(rng, uniform(1.3, 2))
        case Pattern.LEAVES:
            return 0.5 + 0.3 * _noise(rng, uniform(1, 1.6), uniform(3, 10))
        case Pattern.BRICKS | Pattern.TILES:
            rows, columns = (8, 4) if pattern == Pattern.BRICKS else (4, 4)
            row, down = np.divmod(y * rows, 1)
            column, along = np.divmod((x + (pattern == Pattern.BRICKS) * row / 8) % 1 * columns, 1)
            shade = uniform(0, uniform(0.1, 0.8), (rows, columns))[row.astype(int), column.astype(int)]
            return np.where(np.minimum(down, along) < uniform(0.04, 0.15), 1, shade + 0.07 * _noise(rng, 1))
        case Pattern.WINDOWS:
            inset = np.maximum(abs(x * 4 % 1 - 0.5) / uniform(0.15, 0.45), abs(y * 4 % 1 - 0.5) / uniform(0.17, 0.35))
            pane = uniform(0.55, 1, (4, 4))[(y * 4).astype(int), (x * 4).astype(int)]
            wall = 0.12 + 0.05 * _noise(rng, 1.2) + (y * 4 % 1 < 0.06) * uniform(0, 0.4)
            return np.where(inset < 1, pane, np.where(inset < 1.2, 0, wall))
        case Pattern.STRIPES:
            return np.maximum(x * 8 % 1 < uniform(0.2, 0.6), y * 2 % 1 < uniform(-0.1, 0.15)) * 1.0
        case Pattern.DOTS:
            dots = np.hypot(x * 2 % 1 - 0.5, y * 2 % 1 - 0.5) < uniform(0.17, 0.33)
            return np.where(dots, 1, 0.3 - 0.3 * (abs(x - 0.5) > uniform(0.42, 0.52)) + 0.05 * _noise(rng, 1))
        case Pattern.SHAPES:
            canvas = np.full((SIZE, SIZE), 100, np.uint8)
            for _ in range(int(rng.integers(15, 90))):
                corners = rng.integers(SIZE, size=2) + rng.integers(-25, 25, (2, 2))
                shade, thickness = int(rng.integers(256)), int(rng.choice([-1, -1, 2]))
                cv2.rectangle(canvas, corners[0].tolist(), corners[1].tolist(), shade, thickness)
            return canvas / 255
