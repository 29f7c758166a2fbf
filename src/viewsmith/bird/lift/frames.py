"""What the network looks at: any camera's picture as a level panorama of fixed focal length."""

from enum import IntEnum

import numpy as np

from viewsmith.geometry import Array, Mount
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.panorama import Panorama

FOCAL = 320.0
CELL = 4
"""Geometry is predicted for cells of this many pixels a side, and surfaces for half that."""
USUAL_HEIGHT_M = 1.5
USUAL_SIZE_M = 4.4, 1.8, 1.55
"""A vehicle's length, width and height."""
LEVEL_FROM_WORLD = Mount(1).world_from_camera[:3, :3].T


class Surface(IntEnum):
    SKY = 0
    GROUND = 1
    OBSTACLE = 2
    VEHICLE = 3
    PAINT = 4
    """The part of a vehicle that has its colour."""
    BONNET = 5


def level_from_camera(pitch_deg: float, roll_deg: float) -> Array:
    """Rotate a camera's axes into those of a level camera with the same bearing."""
    return LEVEL_FROM_WORLD @ Mount(1, pitch_deg, roll_deg).world_from_camera[:3, :3]


def cell_centres(panorama: Panorama, cell: int = CELL) -> Array:
    return pixel_centres(panorama.width // cell, panorama.height // cell) * cell


def cell_angles(panorama: Panorama) -> Array:
    return panorama.angles(cell_centres(panorama)).astype(np.float32)
