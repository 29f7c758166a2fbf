"""OpenCV's FileStorage, and ROS's camera_info, which has the same keys."""

from viewsmith.errors import InputError
from viewsmith.files.calibrations.calibration import Calibration, from_opencv, intrinsics_of, named_model
from viewsmith.files.calibrations.document import Document, first_key, number, numbers
from viewsmith.geometry import LensModel

MATRIX_KEYS = ("camera_matrix", "cameramatrix", "k", "mtx", "m")
DISTORTION_KEYS = (
    "distortion_coefficients",
    "dist_coeffs",
    "dist_coeff",
    "distcoeffs",
    "distortion",
    "dist",
    "d",
)


def cameras(document: Document) -> dict[str, Document]:
    if first_key(document, *MATRIX_KEYS):
        name = document.get("camera_name")
        return {name if isinstance(name, str) else "": document}
    # A stereo calibration numbers its keys: M1, D1, M2, D2.
    return {
        digit: document | {key.removesuffix(digit): value for key, value in document.items() if key.endswith(digit)}
        for digit in "12"
        if all(isinstance(document.get(f"{key}{digit}"), dict) for key in ("d", "m" if "m1" in document else "k"))
    }


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    if "xi" in entry:
        raise InputError("it has xi, so its lens is omnidirectional; only pinhole, radtan and fisheye are read")
    matrix = numbers(entry, first_key(entry, *MATRIX_KEYS) or "", 9)
    if lens_model == "pinhole" and "projection_matrix" in entry:
        matrix = numbers(entry, "projection_matrix", 12)  # ROS rectifies to these intrinsics
    distortion_key = first_key(entry, *DISTORTION_KEYS)
    if distortion_key is None and lens_model != "pinhole":
        raise InputError("it has no distortion_coefficients; add --lens pinhole if the lens has none")
    return from_opencv(
        intrinsics_of(matrix),
        lens_model,
        size=_size(entry),
        named_model=_model(entry),
        distortion=numbers(entry, distortion_key, 0, 4, 5, 8, 12, 14) if distortion_key else (),
    )


def _size(entry: Document) -> list[float] | None:
    for prefix in ("image_", "image", ""):
        if first_key(entry, f"{prefix}width", f"{prefix}height"):
            return [number(entry, f"{prefix}width"), number(entry, f"{prefix}height")]
    key = first_key(entry, "resolution", "image_size", "imagesize", "cameraresolution")
    return numbers(entry, key, 2).tolist() if key else None


def _model(entry: Document) -> LensModel | None:
    if entry.get("distortion_model"):
        return named_model(entry["distortion_model"])
    if "fisheye_model" in entry:
        return "fisheye" if number(entry, "fisheye_model") else "radtan"
    return None
