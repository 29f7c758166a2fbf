"""Filtered resampling of pictures through a fixed map."""

from dataclasses import dataclass

import cv2
import numpy as np

from viewsmith.geometry.lens import Array, Mask

BOX_SIZES = np.array([1, 3, 5, 9, 15, 27, 49, 89, 161, 291, 525])
"""Odd, so that a box shifts nothing, and few, as each pair of sizes in use costs a pass."""
LEAST_HALVED_FOOTPRINT = 2.0
"""A large picture is halved, which costs far less than its filters, while nearly all footprints stay this wide."""

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Patch:
    """The output pixels that share a filter."""

    box: tuple[int, int]
    source: Window
    target: Window
    points: Array
    members: Array


class Warp:
    """Each output pixel averages the source over its own footprint, so fine texture does not alias.

    `pixels` gives each output pixel's place in the source. Those that are not `valid` come out black.
    """

    def __init__(self, pixels: Array, valid: Mask) -> None:
        self.valid = valid
        self.patches: list[Patch] = []
        points = np.where(valid[..., None], pixels, np.nan).astype(np.float32)
        footprints = _footprints(points)
        self.halvings = _halvings(footprints[::4, ::4][valid[::4, ::4]])
        points = points / 2**self.halvings - 0.5
        sizes = np.searchsorted(np.sqrt(BOX_SIZES[1:] * BOX_SIZES[:-1]), footprints / 2**self.halvings)
        filters = np.where(valid, sizes[..., 0] * len(BOX_SIZES) + sizes[..., 1], -1)
        for number in np.flatnonzero(np.bincount(filters[valid])):
            box = BOX_SIZES[list(divmod(number, len(BOX_SIZES)))]
            members = (filters == number).view(np.uint8)
            left, top, width, height = cv2.boundingRect(members)
            target = np.s_[top : top + height, left : left + width]
            x, y = points[target][members[target] > 0].T
            low = np.maximum([x.min(), y.min()] - box // 2, 0).astype(int)
            high = ([x.max(), y.max()] + box // 2 + 2).astype(int)
            local = np.where(members[target][..., None], points[target] - low.astype(np.float32), np.float32(0))
            source = np.s_[low[1] : high[1], low[0] : high[0]]
            self.patches.append(Patch((int(box[0]), int(box[1])), source, target, local, members[target].copy()))

    def __call__(self, picture: Array) -> Array:
        result = np.zeros(self.valid.shape + picture.shape[2:], picture.dtype)
        for _ in range(self.halvings):
            rows, columns = picture.shape[0] // 2, picture.shape[1] // 2
            picture = cv2.resize(picture[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        for patch in self.patches:
            source = picture[patch.source]
            if patch.box != (1, 1):
                source = cv2.blur(source, patch.box, borderType=cv2.BORDER_REPLICATE)
            cv2.copyTo(sampled(source, patch.points), patch.members, result[patch.target])
        return result


def sampled(values: Array, places: Array, method: int = cv2.INTER_LINEAR) -> Array:
    """Read `values`, unfiltered, at float32 (x, y) places that count from the first pixel's centre."""
    return cv2.remap(values, places, None, method, borderMode=cv2.BORDER_REPLICATE)


def _halvings(footprints: Array) -> int:
    narrow = np.percentile(footprints.min(axis=-1), 5) if len(footprints) else 0
    return int(np.log2(max(narrow / LEAST_HALVED_FOOTPRINT, 1)))


def _footprints(points: Array) -> Array:
    """Return the width and height in the source of each output pixel, from its valid neighbours."""
    squares = np.zeros_like(points)
    for axis in 0, 1:
        steps = np.diff(points, axis=axis, prepend=np.float32(np.nan), append=np.float32(np.nan)).swapaxes(0, axis) ** 2
        squares += np.fmax(np.fmin(steps[1:], steps[:-1]), 0).swapaxes(0, axis)
    return np.sqrt(squares)
