"""Cam2BEV's camera configurations."""

from viewsmith.errors import InputError
from viewsmith.files.calibrations.calibration import Calibration, from_opencv
from viewsmith.files.calibrations.document import Document, number
from viewsmith.files.calibrations.vehicle import pitch_roll_yaw_deg
from viewsmith.files.rotations import about_axis
from viewsmith.geometry import LensModel, Mount


def cameras(document: Document) -> dict[str, Document]:
    return {"": document} if "px" in document else {}


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    roll, pitch, yaw = (number(entry, key) for key in ("roll", "pitch", "yaw"))
    if pitch == 90:
        raise InputError("it describes the drone that looks straight down, which is no forward camera")
    # Cam2BEV pitches and rolls about the vehicle's axes, after the yaw: the reverse of our order.
    forward, left, _ = (about_axis(0, roll) @ about_axis(1, pitch) @ about_axis(2, yaw)).T
    intrinsics = [number(entry, key) for key in ("fx", "fy", "px", "py")]
    mount = Mount(number(entry, "zcam"), *pitch_roll_yaw_deg(forward, left))
    return from_opencv(intrinsics, lens_model, named_model="pinhole", mount=mount)
