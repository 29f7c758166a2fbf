"""What a calibration file says, in our conventions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from viewsmith.errors import InputError
from viewsmith.files.reading import blaming
from viewsmith.geometry import Array, Lens, LensModel, Mount, TopViewPlacement
from viewsmith.geometry.lens import COEFFICIENTS, SAME_SHAPE_TOLERANCE

# How far from the middle a principal point may lie, as parts of the width and height. Rectified
# driving pictures often have their sky cropped.
MOST_OFF_CENTRE = (0.06, 0.15)
# A picture this near its data set's usual width was trimmed or padded, not resized.
MOST_TRIMMED = 0.02
MOST_SKEW = 0.005


@dataclass(frozen=True)
class Calibration:
    lens: Lens
    """Unless `states_size`, its size is only a guess: use `lens_for`."""
    mount: Mount | None = None
    top_view: TopViewPlacement | None = None
    states_size: bool = True
    usual_size: tuple[int, int] | None = None
    """The size of the pictures in the data set that this kind of file comes from."""
    unstated: tuple[str, ...] = ()
    """The mount's angles that the file leaves out, and that are zero only for want of a value."""
    source: str = "the calibration"

    def lens_for(self, width: int, height: int) -> Lens:
        with blaming(self.source):
            calibrated_width, calibrated_height = self._calibrated_size(width, height)
            return replace(self.lens, width=calibrated_width, height=calibrated_height).for_picture(width, height)

    def _calibrated_size(self, width: int, height: int) -> tuple[int, int]:
        if self.states_size:
            return self.lens.width, self.lens.height
        if (usual := self.usual_size) and self._off_centre(*usual) < min(1, self._off_centre(width, height)):
            same_shape = abs(width * usual[1] / (height * usual[0]) - 1) <= SAME_SHAPE_TOLERANCE
            if same_shape and abs(width / usual[0] - 1) > MOST_TRIMMED:
                return usual
        if self._off_centre(width, height) > 1:
            raise InputError(
                f"its principal point ({self.lens.cx:.0f}, {self.lens.cy:.0f}) is far from the middle of a "
                f"{width}×{height} picture, which must have been resized or cropped; use the original, or a "
                "camera file that states its size"
            )
        return width, height

    def _off_centre(self, width: int, height: int) -> float:
        across, down = abs(self.lens.cx / width - 0.5), abs(self.lens.cy / height - 0.5)
        return max(across / MOST_OFF_CENTRE[0], down / MOST_OFF_CENTRE[1])


def from_opencv(
    intrinsics: Iterable[float],
    lens_model: LensModel | None,
    *,
    size: Iterable[float] | None = None,
    usual_size: tuple[int, int] | None = None,
    named_model: LensModel | None = None,
    distortion: Iterable[float] = (),
    mount: Mount | None = None,
) -> Calibration:
    """Convert fx, fy, cx, cy with pixel centres at whole numbers. `lens_model` is the user's choice."""
    fx, fy, cx, cy = map(float, intrinsics)
    cx, cy = cx + 0.5, cy + 0.5
    width, height = map(round, (2 * cx, 2 * cy) if size is None else size)
    if not (0 < cx < width and 0 < cy < height):
        raise InputError(f"its principal point ({cx:g}, {cy:g}) lies outside its {width}×{height} picture")
    lens = Lens(width, height, fx, fy, cx, cy, *settle_model(named_model, lens_model, distortion))
    return Calibration(lens, mount, states_size=size is not None, usual_size=usual_size)


def settle_model(
    named: LensModel | None, chosen: LensModel | None, distortion: Iterable[float]
) -> tuple[LensModel, tuple[float, ...]]:
    """Choosing "pinhole" says that the pictures are already undistorted."""
    coefficients = tuple(map(float, distortion))
    if named and chosen not in (None, named, "pinhole"):
        raise InputError(f"it says that the lens is {named}, but --lens says {chosen}")
    model = chosen or named
    if model is None and len(coefficients) == 4 and any(coefficients):
        raise InputError("its 4 distortion coefficients fit two lens models; add --lens fisheye or --lens radtan")
    if model == "pinhole" or (model != "fisheye" and not any(coefficients)):
        return "pinhole", ()
    model = model or "radtan"
    if any(coefficients[COEFFICIENTS[model] :]):
        raise InputError(
            f"it has {len(coefficients)} distortion coefficients; a {model} lens has {COEFFICIENTS[model]}"
        )
    return model, coefficients[: COEFFICIENTS[model]]


def named_model(name: str) -> LensModel:
    """Translate ROS's and Kalibr's names of distortion models."""
    models: dict[str, LensModel] = {
        "none": "pinhole",
        "pinhole": "pinhole",
        "radtan": "radtan",
        "plumb_bob": "radtan",
        "rational_polynomial": "radtan",
        "equidistant": "fisheye",
        "equi": "fisheye",
        "fisheye": "fisheye",
    }
    if name.lower() not in models:
        raise InputError(f"the lens model {name!r} is not one of {', '.join(models)}")
    return models[name.lower()]


def intrinsics_of(matrix: Array) -> Array:
    """Return fx, fy, cx, cy of a flat 3×3 camera matrix or 3×4 projection."""
    rows = matrix.reshape(3, -1)
    if rows[2, :3].tolist() != [0, 0, 1] or rows[1, 0] or abs(rows[0, 1]) > MOST_SKEW * abs(rows[0, 0]):
        raise InputError("its camera matrix is not of the form [fx 0 cx; 0 fy cy; 0 0 1]")
    return rows[(0, 1, 0, 1), (0, 1, 2, 2)]
