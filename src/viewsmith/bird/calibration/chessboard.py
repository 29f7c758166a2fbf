"""A lens from photos of a chessboard."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from viewsmith.bird.calibration.views import scaled
from viewsmith.errors import InputError
from viewsmith.files.calibrations.calibration import from_opencv, intrinsics_of
from viewsmith.files.pairs import list_photos
from viewsmith.files.pictures import picture_size, read_picture
from viewsmith.geometry import Array, Lens, LensModel
from viewsmith.progress import note, tracked

FEWEST_BOARDS, MOST_PADDING_PX, SEARCH_SIDE_PX = 3, 2, 1600
LEAST_TILT_DEG = 10
MOST_ERROR = 0.002
"""As a part of the picture's longer side."""
UNTIL_SETTLED = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 100, 1e-6


@dataclass(frozen=True)
class BoardFit:
    lens: Lens
    used: list[Path]
    error_px: float


def fit_chessboards(folder: Path, board: tuple[int, int], model: LensModel) -> BoardFit:
    """`board` counts the inner corners."""
    if not 3 <= min(board) <= max(board) <= 100:
        raise InputError(f"--board counts inner corners, from 3 to 100 a side, not {board[0]} {board[1]}")
    sizes = {path: picture_size(path) for path in list_photos(folder)}
    if not sizes:
        raise InputError(f"{folder} has no pictures")
    size = Counter(sizes.values()).most_common(1)[0][0]
    alike = [path for path in sizes if np.abs(np.subtract(sizes[path], size)).max() <= MOST_PADDING_PX]
    found = {
        path: corners
        for path in tracked(alike, "Finding boards", len(alike))
        if (corners := _find_corners(read_picture(path), board)) is not None
    }
    if len(found) < FEWEST_BOARDS:
        raise InputError(
            f"{len(found)} of the {len(sizes)} pictures in {folder} show a whole {board[0]}×{board[1]} "
            f"board at one size, and {FEWEST_BOARDS} are needed; --board counts inner corners, not squares"
        )
    lens, error_px = _solve(list(found.values()), board, size, model)
    if skipped := [path.name for path in sizes if path not in found]:
        note(f"skipped for showing no whole board, or for not being {size[0]}×{size[1]}: {', '.join(skipped)}")
    return BoardFit(lens, list(found), error_px)


def _find_corners(picture: Array, board: tuple[int, int]) -> Array | None:
    grey, factor = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), min(1, SEARCH_SIDE_PX / max(picture.shape))
    found, corners = cv2.findChessboardCornersSB(scaled(grey, factor), board)
    if not found:
        return None
    corners = (corners.reshape(board[1], board[0], 2) + 0.5) / factor - 0.5
    square_px = min(np.linalg.norm(np.diff(corners, axis=axis), axis=-1).min() for axis in (0, 1))
    window = (max(round(square_px / 4), 2),) * 2
    return cv2.cornerSubPix(grey, corners.reshape(-1, 1, 2), window, (-1, -1), UNTIL_SETTLED).reshape(1, -1, 2)


def _solve(corners: list[Array], board: tuple[int, int], size: tuple[int, int], model: LensModel) -> tuple[Lens, float]:
    points = [np.array([[(x, y, 0) for y in range(board[1]) for x in range(board[0])]], np.float32)] * len(corners)
    advice = "photograph a flat board from several angles, with one lens, zoom and focus"
    try:
        if model == "fisheye":
            names = cv2.fisheye if hasattr(cv2.fisheye, "CALIB_FIX_SKEW") else cv2  # OpenCV 5 moved them
            flags = names.CALIB_RECOMPUTE_EXTRINSIC | names.CALIB_FIX_SKEW
            fit = cv2.fisheye.calibrate(
                points, corners, size, np.zeros((3, 3)), np.zeros(4), flags=flags, criteria=UNTIL_SETTLED
            )
        else:
            straight = cv2.CALIB_FIX_K1 | cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST
            fit = cv2.calibrateCamera(points, corners, size, None, None, flags=straight * (model == "pinhole"))
    except cv2.error as error:
        raise InputError(f"no {model} lens fits these boards: {advice}") from error
    error_px, matrix, distortion, turns, _ = fit
    if not error_px <= MOST_ERROR * max(size):
        raise InputError(f"a {model} lens misses the corners by {error_px:.1f} px: try another --lens, or {advice}")
    normals = Rotation.from_rotvec(np.reshape(turns, (-1, 3))).apply([0, 0, 1])
    if abs(normals @ normals.T).min() > np.cos(np.radians(LEAST_TILT_DEG)):
        raise InputError(f"the boards all face the same way, which leaves the focal length open: {advice}")
    return from_opencv(intrinsics_of(matrix), model, size=size, distortion=distortion.ravel()).lens, error_px
