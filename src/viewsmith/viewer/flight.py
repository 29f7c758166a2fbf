"""A smooth flight through chosen poses."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, RotationSpline

from viewsmith.errors import InputError
from viewsmith.geometry import Array


def through(stops: Array, frames_a_leg: int) -> Array:
    """Return world_from_camera for each frame. Every stop is one of them."""
    if len(stops) < 2:
        raise InputError("a path needs two stops or more")
    legs = np.arange(len(stops))
    times = np.linspace(0, legs[-1], legs[-1] * frames_a_leg + 1)
    poses = np.tile(np.eye(4), (len(times), 1, 1))
    poses[:, :3, :3] = RotationSpline(legs, Rotation.from_matrix(stops[:, :3, :3]))(times).as_matrix()
    # Clamped, to start and end at rest as the rotation does.
    poses[:, :3, 3] = CubicSpline(legs, stops[:, :3, 3], bc_type="clamped")(times)
    return poses
