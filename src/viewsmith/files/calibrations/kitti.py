"""KITTI's object, tracking, odometry and raw files. None of them gives the height above the road."""

from viewsmith.files.calibrations.calibration import Calibration, from_opencv, intrinsics_of
from viewsmith.files.calibrations.document import Document, numbers
from viewsmith.geometry import LensModel

DEFAULT_CAMERA = "2"
# Each day's calibration has its own focal length and rectified size.
SIZE_BY_FOCAL = {
    721.54: (1242, 375),
    718.86: (1241, 376),
    718.34: (1238, 374),
    707.09: (1226, 370),
    707.05: (1224, 370),
}


def cameras(document: Document) -> dict[str, Document]:
    found = {}
    for digit in "0123456789":
        for name, keys in (
            (digit, {"projection": f"p{digit}"}),
            (digit, {"projection": f"p_rect_0{digit}", "size": f"s_rect_0{digit}"}),
            (f"{digit}-raw", {"matrix": f"k_0{digit}", "size": f"s_0{digit}", "distortion": f"d_0{digit}"}),
        ):
            # Elsewhere P1 is an OpenCV matrix, or a lone distortion coefficient.
            line = document.get(next(iter(keys.values())))
            if isinstance(line, str) and len(line.split()) > 1:
                found[name] = {role: document[key] for role, key in keys.items() if key in document}
    return found


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    size = numbers(entry, "size", 2) if "size" in entry else None
    if "matrix" in entry:
        intrinsics, distortion = intrinsics_of(numbers(entry, "matrix", 9)), numbers(entry, "distortion", 5)
        return from_opencv(intrinsics, lens_model, size=size, named_model="radtan", distortion=distortion)
    intrinsics = intrinsics_of(numbers(entry, "projection", 12))
    usual_size = SIZE_BY_FOCAL.get(round(float(intrinsics[0]), 2))
    return from_opencv(intrinsics, lens_model, size=size, usual_size=usual_size, named_model="pinhole")
