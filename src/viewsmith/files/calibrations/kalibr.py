"""Kalibr's camchain files. Their transforms lead to an IMU, not to the ground, so there is no mount."""

from viewsmith.errors import InputError
from viewsmith.files.calibrations.calibration import Calibration, from_opencv, named_model
from viewsmith.files.calibrations.document import Document, numbers
from viewsmith.geometry import LensModel


def cameras(document: Document) -> dict[str, Document]:
    return {name: entry for name, entry in document.items() if isinstance(entry, dict) and "intrinsics" in entry}


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    if (projection := entry["camera_model"].lower()) != "pinhole":
        raise InputError(f"its camera_model is {projection!r}; only pinhole is read")
    model = named_model(entry["distortion_model"])
    return from_opencv(
        numbers(entry, "intrinsics", 4),
        lens_model,
        size=numbers(entry, "resolution", 2),
        named_model=model,
        distortion=() if model == "pinhole" else numbers(entry, "distortion_coeffs", 4, 5),
    )
