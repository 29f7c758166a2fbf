"""Cityscapes' camera files. Their angles are ours, in radians."""

import math

from viewsmith.files.calibrations.calibration import Calibration, from_opencv
from viewsmith.files.calibrations.document import Document, number
from viewsmith.geometry import LensModel, Mount


def cameras(document: Document) -> dict[str, Document]:
    flat = dict(document)
    for group in ("intrinsic", "extrinsic"):
        if isinstance(document.get(group), dict):
            flat |= document[group]
    return {"": flat} if "u0" in flat else {}


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    mount = None
    if entry.keys() & {"z", "pitch", "roll", "yaw"}:
        mount = Mount(number(entry, "z"), *(math.degrees(number(entry, key)) for key in ("pitch", "roll", "yaw")))
    intrinsics = [number(entry, key) for key in ("fx", "fy", "u0", "v0")]
    return from_opencv(intrinsics, lens_model, usual_size=(2048, 1024), named_model="pinhole", mount=mount)
