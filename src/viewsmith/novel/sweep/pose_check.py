"""Whether a capture's poses agree with its pictures."""

from collections.abc import Callable

import cv2
import numpy as np

from viewsmith.errors import InputError
from viewsmith.geometry import Array, Camera
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.features import TOLERANCE_PX, Matches, triangulate
from viewsmith.progress import note

SAMPLED_VIEWS, FEWEST_MATCHES, FEWEST_IN_ALL = 3, 20, 50
DISAGREES_BELOW, AGREES_ABOVE = 0.3, 0.7
FLIP = np.diag([1.0, -1, -1, 1])
MISTAKES: dict[str, Callable[[Array], Array]] = {
    "their y and z axes are reversed (a transforms.json has y up and looks along -z; a Camera has y down)": (
        lambda pose: pose @ FLIP
    ),
    "they go from world to camera, not from camera to world": np.linalg.inv,
    "they are inverted: give transforms from camera to world": lambda pose: np.linalg.inv(pose @ FLIP) @ FLIP,
    "they go from world to camera, and their y and z axes are reversed": lambda pose: np.linalg.inv(pose @ FLIP),
    "they are inverted, and their y and z axes are reversed": lambda pose: np.linalg.inv(pose) @ FLIP,
}


def check_poses(album: Album) -> None:
    """Refuse poses that a known mistake explains. Of others only warn, as repeated patterns can mislead."""
    pairs = {pair: _rigid(album.matches(*pair)) for pair in _overlapping_pairs(album.poses)}
    pairs = {pair: matches for pair, matches in pairs.items() if len(matches.first) >= FEWEST_MATCHES}
    if (total := sum(len(matches.first) for matches in pairs.values())) < FEWEST_IN_ALL:
        return

    def agreement(mend: Callable[[Array], Array]) -> float:
        fitting = 0
        for pair, matches in pairs.items():
            first, second = (Camera(album.cameras[n].lens, mend(album.poses[n])) for n in pair)
            fitting += len(triangulate(matches, first, second)[0])
        return fitting / total

    share, cause = agreement(np.asarray), max(MISTAKES, key=lambda name: agreement(MISTAKES[name]))
    if agreement(MISTAKES[cause]) > max(AGREES_ABOVE, share / AGREES_ABOVE):
        raise InputError(f"the poses disagree with the pictures: {cause}")
    if share < DISAGREES_BELOW:
        note(f"The poses seem to disagree with the pictures: only {share:.0%} of the points that they share fit")


def _overlapping_pairs(poses: Array) -> set[tuple[int, int]]:
    """Neighbours by order and by rotation, which none of the mistakes changes."""
    pairs = set()
    for index in np.unique(np.linspace(0, len(poses) - 1, SAMPLED_VIEWS, endpoint=False).astype(int)).tolist():
        likeness = (poses[:, :3, :3] * poses[index, :3, :3]).sum(axis=(1, 2))
        likeness[index] = -9
        for other in int(likeness.argmax()), min(index + 1 + len(poses) // 60, len(poses) - 1):
            if other != index:
                pairs.add((min(index, other), max(index, other)))
    return pairs


def _rigid(matches: Matches) -> Matches:
    """Keep the matches that one motion of the camera, whichever it is, explains."""
    if len(matches.first) < FEWEST_MATCHES:
        return matches
    first, second = (rays[:, :2] / rays[:, 2:].clip(0.1) for rays in matches[:2])
    _, fits = cv2.findFundamentalMat(first / matches.pixel, second / matches.pixel, cv2.FM_RANSAC, TOLERANCE_PX)
    kept = np.zeros(len(first), bool) if fits is None else fits[:, 0] > 0
    return Matches(matches.first[kept], matches.second[kept], matches.pixel)
