"""nuScenes' calibrated_sensor.json, or one row of it."""

from viewsmith.errors import InputError
from viewsmith.files.calibrations.calibration import Calibration, from_opencv, intrinsics_of
from viewsmith.files.calibrations.document import Document, numbers
from viewsmith.files.calibrations.vehicle import pitch_roll_yaw_deg
from viewsmith.files.rotations import from_quaternion
from viewsmith.geometry import LensModel, Mount


def cameras(document: Document) -> dict[str, Document]:
    rows = document["rows"] if isinstance(document.get("rows"), list) else [document]
    sensors = [row for row in rows if isinstance(row, dict) and "camera_intrinsic" in row]
    yaws = [(round(_angles_deg(row)[2]), row) for row in sensors if row["camera_intrinsic"]]
    if sensors and not yaws:
        raise InputError("none of its sensors is a camera")
    # Tokens mean nothing to a reader, so each is shown with its direction, the forward ones first.
    yaws.sort(key=lambda pair: abs(pair[0]))
    return {row.get("token", "") + f" (yaw {yaw}°)": row for yaw, row in yaws}


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    mount = Mount(float(numbers(entry, "translation", 3)[2]), *_angles_deg(entry))
    intrinsics = intrinsics_of(numbers(entry, "camera_intrinsic", 9))
    return from_opencv(intrinsics, lens_model, usual_size=(1600, 900), named_model="pinhole", mount=mount)


def _angles_deg(entry: Document) -> list[float]:
    right, _, forward = from_quaternion(numbers(entry, "rotation", 4)).T
    return pitch_roll_yaw_deg(forward, -right)
