"""What a user knows of their camera, and the camera that follows from it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from viewsmith.errors import InputError
from viewsmith.files.calibrations import Calibration, read_calibration
from viewsmith.geometry import Lens, LensModel, Mount, RoadCamera

Origin = Literal["given", "estimated", "assumed"]
ASSUMED_FOV_DEG, ASSUMED_MOUNT = 70.0, Mount(height_m=1.4)
SHORTEST_TYPED_FOCAL = 0.18
"""As a share of the picture's width."""


@dataclass(frozen=True)
class KnownCamera:
    """A camera, with where each of focal_px, height_m, pitch_deg, roll_deg and yaw_deg came from."""

    camera: RoadCamera
    origins: dict[str, Origin]

    @property
    def values(self) -> dict[str, float]:
        return {"focal_px": self.camera.lens.fx, **asdict(self.camera.mount)}

    def with_mount(self, **values: float) -> KnownCamera:
        return replace(self, camera=self.camera.with_mount(**values))

    def to_json(self) -> dict[str, Any]:
        return {**{name: round(value, 4) for name, value in self.values.items()}, "origin": self.origins}

    def summary(self, origin: Origin) -> str:
        lens, mount = self.camera.lens, self.camera.mount
        options = [f"--fov {lens.fov_deg:.1f}", f"--height {mount.height_m:.2f}"]
        options += [f"--{name} {getattr(mount, f'{name}_deg'):.1f}" for name in ("pitch", "roll", "yaw")]
        return " ".join(
            option for option, name in zip(options, self.values, strict=True) if self.origins[name] == origin
        )

    def caveats(self) -> list[str]:
        estimated, assumed = self.summary("estimated"), self.summary("assumed")
        lines = f"Estimated {estimated}", f"Assumed {assumed}; distances are right only if these are"
        return [line for line, values in zip(lines, (estimated, assumed), strict=True) if values]


@dataclass(frozen=True)
class CameraHints:
    """All are optional. Values override those of the calibration `file`."""

    file: Path | str | None = None
    name: str | None = None
    lens_model: LensModel | None = None
    focal_px: float | None = None
    fov_deg: float | None = None
    height_m: float | None = None
    pitch_deg: float | None = None
    roll_deg: float | None = None
    yaw_deg: float | None = None

    def __post_init__(self) -> None:
        if self.focal_px is not None and self.fov_deg is not None:
            raise InputError("give --focal or --fov, not both")
        if self.name and not self.file:
            raise InputError("--camera-name needs --camera")
        if self.lens_model == "fisheye" and not (self.file or self.focal_px or self.fov_deg):
            raise InputError("a fisheye lens needs --camera, --focal or --fov")
        replace(ASSUMED_MOUNT, **self._mount_values())  # an impossible mount is refused before any work

    @cached_property
    def calibration(self) -> Calibration | None:
        return read_calibration(Path(self.file), self.name, self.lens_model) if self.file else None

    @property
    def picture_size(self) -> tuple[int, int] | None:
        """The size that the calibration states, or else the usual one for its kind of file."""
        if (file := self.calibration) is None:
            return None
        return (file.lens.width, file.lens.height) if file.states_size else file.usual_size

    def camera_for(self, width: int, height: int, exif_focal_px: float | None = None) -> KnownCamera:
        """Whatever neither the hints nor the picture's EXIF data give is assumed."""
        values = self._mount_values()
        lens = self._given_lens(width, height, exif_focal_px)
        given = set(values) | ({"focal_px"} if lens else set())
        camera = RoadCamera(lens or Lens.from_fov(width, height, ASSUMED_FOV_DEG), replace(ASSUMED_MOUNT, **values))
        return KnownCamera(
            camera,
            {name: "given" if name in given else "assumed" for name in ("focal_px", *asdict(camera.mount))},
        )

    def _mount_values(self) -> dict[str, float]:
        file = self.calibration
        stored = (
            {name: value for name, value in asdict(file.mount).items() if name not in file.unstated}
            if file and file.mount
            else {}
        )
        return stored | {
            name: float(value) for name in asdict(ASSUMED_MOUNT) if (value := getattr(self, name)) is not None
        }

    def _given_lens(self, width: int, height: int, exif_focal_px: float | None) -> Lens | None:
        stored = self.calibration.lens_for(width, height) if self.calibration else None
        model = stored.model if stored else self.lens_model or "pinhole"
        focal = self.focal_px if self.fov_deg is None else Lens.from_fov(width, height, self.fov_deg, model).fx
        if self.focal_px and model != "fisheye" and 0 < self.focal_px < SHORTEST_TYPED_FOCAL * width:
            raise InputError(
                f"--focal is in pixels, not millimetres: {self.focal_px:g} is over 140° wide; if so, use --fov"
            )
        if stored:
            return stored if focal is None else replace(stored, fx=focal, fy=focal * stored.fy / stored.fx)
        focal = exif_focal_px if focal is None else focal
        return None if focal is None else replace(Lens.from_focal(width, height, focal), model=model)
