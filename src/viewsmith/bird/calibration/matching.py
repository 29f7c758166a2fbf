"""The paper's ORB, RANSAC and DLT, on pre-warped front views and with the matches of all pairs pooled."""

from collections.abc import Sequence

import cv2
import numpy as np

from viewsmith.bird.calibration.guess import Guess, fit_to_points
from viewsmith.bird.calibration.views import GreyPairs, interior
from viewsmith.geometry import Array, Mask

MATCHES_PER_PAIR = 30
FEWEST_INLIERS = 12
INLIER_PX = 2.0
REACH = 0.06
"""How far the pre-warp may be off, as a part of the top view's longer side."""


def match(pairs: GreyPairs, rough: Guess, free: Sequence[str]) -> tuple[Guess, int]:
    """Return the camera of the matches that agree on a homography, and their number."""
    warped, valid = pairs.warped(rough)
    pooled = np.concatenate([_matches(front, top, valid) for front, top in zip(warped, pairs.tops, strict=True)])
    if len(pooled) < FEWEST_INLIERS:
        return rough, 0
    _, agreeing = cv2.findHomography(pooled[:, 0], pooled[:, 1], cv2.RANSAC, INLIER_PX)
    inliers = pooled[agreeing.ravel() > 0]
    if len(inliers) < FEWEST_INLIERS:
        return rough, 0
    return fit_to_points(rough, free, inliers[:, 1], rough.to_picture(inliers[:, 0])[0])[0], len(inliers)


def _matches(front: Array, top: Array, valid: Mask) -> Array:
    """Return matches × (front, top) × (x, y)."""
    inner = interior(valid, 4).astype(np.uint8) * 255
    (front_points, front_codes), (top_points, top_codes) = _features(front, inner), _features(top, inner)
    if not (len(front_points) and len(top_points)):
        return np.zeros((0, 2, 2))
    near = np.linalg.norm(front_points[:, None] - top_points, axis=-1) < REACH * max(top.shape)
    found = cv2.BFMatcher(cv2.NORM_HAMMING).match(front_codes, top_codes, near.view(np.uint8))
    best = sorted(found, key=lambda one: one.distance)[:MATCHES_PER_PAIR]
    return np.reshape([(front_points[one.queryIdx], top_points[one.trainIdx]) for one in best], (-1, 2, 2))


def _features(picture: Array, mask: Array) -> tuple[Array, Array]:
    # The pre-warp has settled scale and rotation, and invariance to them would only add false matches.
    orb, grey = (
        cv2.ORB.create(nlevels=1, edgeThreshold=12, patchSize=21, fastThreshold=8),
        picture.astype(np.uint8),
    )
    upright = [cv2.KeyPoint(point.pt[0], point.pt[1], point.size, 0) for point in orb.detect(grey, mask)]
    points, codes = orb.compute(grey, upright)
    return np.array([point.pt for point in points]) + 0.5, codes
