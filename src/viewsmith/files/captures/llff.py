"""LLFF's poses_bounds.npy: for each picture, a 3×5 of down, right, back, position and (h, w, focal)."""

from pathlib import Path

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.captures.capture import PICTURE_FOLDERS, Capture, capture_of, view_of
from viewsmith.files.pictures import list_pictures
from viewsmith.files.reading import blaming
from viewsmith.files.rotations import rigid_pose
from viewsmith.geometry import Lens


def read_llff(path: Path) -> Capture:
    # Mapped, so that a damaged header cannot ask for memory. NumPy reports damage in many ways.
    with blaming(path, Exception):
        rows = np.lib.format.open_memmap(path, "r")
        if rows.shape[1:] != (17,) or rows.dtype.kind != "f":
            raise InputError(f"it holds a {rows.shape} array, where LLFF has 17 numbers for each picture")
        folders = [list_pictures(path.parent / name) for name in PICTURE_FOLDERS if (path.parent / name).is_dir()]
        # The file names no pictures, so with one more or less every pose might go to the wrong one.
        pictures = next((listed for listed in folders if len(listed) == len(rows)), None)
        if pictures is None:
            raise InputError(f"it has {len(rows)} poses, but images/ has {len(folders[0]) if folders else 0} pictures")
        views = []
        # LLFF sorts by character, 10 before 9.
        for picture, row in zip(sorted(pictures), np.array(rows, float), strict=True):
            down, right, back, position, (height, width, focal) = row[:15].reshape(3, 5).T
            lens = Lens.from_focal(round(width), round(height), float(focal))
            views.append(
                view_of(picture, lens, rigid_pose(np.stack([right, down, -back], axis=1), position), upright=False)
            )
    return capture_of(path, views, [])
