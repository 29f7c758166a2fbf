"""What every way of calibrating leaves: a camera file, a picture to check it by, and a report."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from viewsmith.bird.calibration.overlay import draw_ground, undistort
from viewsmith.bird.cameras import KnownCamera
from viewsmith.errors import InputError
from viewsmith.files.atomic import replacing
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.pairs import CHECK_PICTURE
from viewsmith.files.pictures import encode_picture
from viewsmith.geometry import Array, GroundGrid, Lens, Mount, RoadCamera, TopViewPlacement


@dataclass(frozen=True)
class Destination:
    camera_file: Path
    check_picture: Path

    @classmethod
    def checked(cls, path: Path, inputs: Iterable[Path | None], *, may_replace: bool) -> Self:
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{path}: a camera file's name must end in .yaml or .yml")
        check_picture, sources = (
            path.with_suffix(CHECK_PICTURE),
            [one for one in inputs if one and one.exists()],
        )
        for target in filter(Path.exists, (path, check_picture)):
            if any(map(target.samefile, sources)):
                raise InputError(f"{target} is an input; name another file with -o")
            if target.is_dir():
                raise InputError(f"{target} is a folder; name another file with -o")
            if not may_replace:
                raise InputError(f"{target} exists; replace it with -o {path}, or name another file")
        return cls(path, check_picture)

    def write(self, picture: Array, lens: Lens, mount: Mount | None, placement: TopViewPlacement | None = None) -> None:
        """Write both files or neither."""
        check = draw_ground(picture, RoadCamera(lens, mount), _grid_for(mount)) if mount else undistort(picture, lens)
        with replacing(self.check_picture) as partial:
            partial.write_bytes(encode_picture(check, partial.suffix))
            write_camera_file(self.camera_file, lens, mount, placement)


def camera_report(known: KnownCamera) -> list[str]:
    lines = [report_line(name, value, known.origins[name]) for name, value in known.values.items()]
    return [report_line("fov_deg", known.camera.lens.fov_deg, known.origins["focal_px"]), *lines]


def report_line(name: str, value: float, origin: str) -> str:
    return f"{name:14}{value:z11.4f}  {origin}"


def _grid_for(mount: Mount) -> GroundGrid:
    """Scale it to the camera, for a robot's sake, and go all round one that does not look ahead."""
    reach_m = 20 * mount.height_m
    return GroundGrid(0 if abs(mount.yaw_deg) < 45 else -reach_m, reach_m, reach_m / 3, reach_m / 100)
