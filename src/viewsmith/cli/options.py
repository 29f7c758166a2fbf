"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from viewsmith.bird.cameras import CameraHints
    from viewsmith.geometry import GroundGrid


@dataclass(frozen=True)
class CameraOptions:
    """Options override the file."""

    camera: Path | None = None
    """A calibration: OpenCV, ROS, Kalibr, KITTI, Cityscapes, nuScenes, Cam2BEV or viewsmith's own."""
    camera_name: str | None = None
    """Which of the file's cameras."""
    lens: Literal["pinhole", "radtan", "fisheye"] | None = None
    """The lens model, where the file does not name it."""
    focal: float | None = None
    """Focal length in pixels."""
    fov: float | None = None
    """Horizontal field of view in degrees."""
    height: float | None = None
    """Metres above the road."""
    pitch: float | None = None
    """Degrees; positive looks down."""
    roll: float | None = None
    """Degrees; positive dips the right side."""
    yaw: float | None = None
    """Degrees; positive looks left of the direction of travel."""

    def hints(self) -> CameraHints:
        from viewsmith.bird.cameras import CameraHints

        return CameraHints(
            self.camera,
            self.camera_name,
            self.lens,
            self.focal,
            self.fov,
            self.height,
            self.pitch,
            self.roll,
            self.yaw,
        )


@dataclass(frozen=True)
class GridOptions:
    """The ground to show."""

    ahead: tuple[float, float] = (4, 36)
    """Its near and far edge, in metres ahead of the camera."""
    side: float = 9.6
    """Metres to each side."""
    resolution: float = 0.1
    """Metres a pixel."""

    def grid(self) -> GroundGrid:
        from viewsmith.geometry import GroundGrid

        return GroundGrid(float(self.ahead[0]), float(self.ahead[1]), self.side, self.resolution)
