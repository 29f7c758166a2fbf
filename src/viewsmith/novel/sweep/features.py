"""Points that two pictures share, and where the poses put them."""

from typing import NamedTuple

import cv2
import numpy as np

from viewsmith.geometry import Array, Camera, Lens

LONG_SIDE, MOST_FEATURES = 480, 700
DISTINCT = 0.78
"""A match's distance, as a share of the runner-up's."""
TOLERANCE_PX = 2.0


class Features(NamedTuple):
    rays: Array
    descriptors: Array
    pixel: float
    """The angle that one pixel spanned."""
    backdrop: float
    """The share of the picture that is of one flat colour, as behind a cut-out object."""


class Matches(NamedTuple):
    """Unit rays, in each camera's own axes."""

    first: Array
    second: Array
    pixel: float


def find_features(picture: Array, lens: Lens) -> Features:
    scale = min(LONG_SIDE / max(lens.width, lens.height), 1)
    lens = lens.resized(max(round(lens.width * scale), 1), max(round(lens.height * scale), 1))
    grey = cv2.resize(
        cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (lens.width, lens.height), interpolation=cv2.INTER_AREA
    )
    points, descriptors = cv2.SIFT.create(MOST_FEATURES, contrastThreshold=0.015).detectAndCompute(grey, None)
    # OpenCV's SIFT doubles the picture first, which leaves its points a quarter of a pixel further on.
    pixels = np.array([point.pt for point in points]).reshape(-1, 2) + 0.25
    flat = grey[cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) == 0]
    backdrop = np.bincount(flat, minlength=1).max() / grey.size
    return Features(lens.rays(pixels), descriptors if points else np.zeros((0, 128), np.float32), 1 / lens.fx, backdrop)


def match(first: Features, second: Features) -> Matches:
    pairs = np.zeros((0, 2), int)
    if min(len(first.rays), len(second.rays)) > 1:
        found = cv2.BFMatcher().knnMatch(first.descriptors, second.descriptors, 2)
        kept = [(best.queryIdx, best.trainIdx) for best, rival in found if best.distance < DISTINCT * rival.distance]
        pairs = np.array(kept, int).reshape(-1, 2)
    return Matches(first.rays[pairs[:, 0]], second.rays[pairs[:, 1]], max(first.pixel, second.pixel))


def triangulate(matches: Matches, first: Camera, second: Camera) -> tuple[Array, Array]:
    """Return the matches that fit these poses as points, with each one's parallax in pixels."""
    offset = second.position - first.position
    here, there = matches.first @ first.rotation.T, matches.second @ second.rotation.T
    normals = np.cross(offset, here)
    aside = np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    normals, tolerance = normals / aside[:, None], TOLERANCE_PX * matches.pixel
    off_plane = abs((there * normals).sum(axis=1))
    parallax = np.arctan2((np.cross(here, there) * normals).sum(axis=1), (here * there).sum(axis=1))
    # The law of sines, in the triangle of the two cameras and the point.
    turn = np.maximum(parallax, 0.2 * matches.pixel)
    distance = aside / np.tan(turn) + here @ offset
    fits = (off_plane < tolerance) & (parallax > -tolerance) & (distance > 0)
    if not offset.any():  # from one place, two rays to a point are one
        fits = np.linalg.norm(here - there, axis=1) < tolerance
    return first.position + here[fits] * distance[fits, None], parallax[fits] / matches.pixel
