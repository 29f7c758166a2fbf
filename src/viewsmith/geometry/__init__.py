"""Cameras and the ground, with no I/O.

Camera axes are OpenCV's: x right, y down, z forward. The world is right-handed with z up; on a road,
x is right and y is ahead, in metres from the point under the camera. Pixel centres lie at +0.5.
"""

from viewsmith.geometry.ground import Footprint, GroundGrid, Mount, RoadCamera, TopViewPlacement
from viewsmith.geometry.lens import Array, Lens, LensModel, Mask
from viewsmith.geometry.pose import Camera, look_at

__all__ = [
    "Array",
    "Camera",
    "Footprint",
    "GroundGrid",
    "Lens",
    "LensModel",
    "Mask",
    "Mount",
    "RoadCamera",
    "TopViewPlacement",
    "look_at",
]
