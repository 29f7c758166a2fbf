"""Calibration files, recognised by their content.

A family is a module with `cameras(document)`, which gives each camera's entry by name and nothing
for another family's file, and `read(entry, lens_model)`.
"""

from dataclasses import replace
from pathlib import Path

from viewsmith.errors import InputError
from viewsmith.files.calibrations import cam2bev, cityscapes, kalibr, kitti, nuscenes, opencv, own
from viewsmith.files.calibrations.calibration import Calibration
from viewsmith.files.calibrations.document import Document, read_document
from viewsmith.files.calibrations.own import write_camera_file
from viewsmith.files.reading import MALFORMED, blaming
from viewsmith.geometry import LensModel

__all__ = ["Calibration", "read_calibration", "write_camera_file"]

MOST_NAMES_LISTED = 12
NOT_RECOGNISED = "is no OpenCV, ROS, Kalibr, KITTI, Cityscapes, nuScenes, Cam2BEV or viewsmith calibration"


def read_calibration(path: Path, camera_name: str | None = None, lens_model: LensModel | None = None) -> Calibration:
    document = read_document(path)
    with blaming(path, *MALFORMED, fault="is not a valid calibration"):
        for family in (own, kitti, nuscenes, kalibr, cityscapes, cam2bev, opencv):
            if cameras := family.cameras(document):
                default = kitti.DEFAULT_CAMERA if family is kitti and len(cameras) > 1 else None
                entry = _choose(cameras, camera_name or default)
                return replace(family.read(entry, lens_model), source=str(path))
    raise InputError(f"{path} {NOT_RECOGNISED}")


def _choose(cameras: dict[str, Document], name: str | None) -> Document:
    """A camera's label may have a remark in brackets after its name."""
    if name is None and len(cameras) == 1:
        return next(iter(cameras.values()))
    for label, entry in cameras.items():
        if name is not None and label.partition(" (")[0].lower() == name.lower():
            return entry
    if list(cameras) == [""]:
        raise InputError("its one camera has no name; leave out --camera-name")
    listed = ", ".join(list(cameras)[:MOST_NAMES_LISTED])
    if len(cameras) > MOST_NAMES_LISTED:
        listed += f" and {len(cameras) - MOST_NAMES_LISTED} more"
    problem = f"it has {len(cameras)} cameras" if name is None else f"it has no camera called {name}"
    raise InputError(f"{problem}; choose with --camera-name from {' '.join(listed.split())}")
