"""A mount's angles, from rotations in a vehicle's axes: x forward, y left, z up."""

import numpy as np

from viewsmith.geometry import Array


def pitch_roll_yaw_deg(forward: Array, left: Array) -> list[float]:
    """Find the angles from the camera's forward and left unit vectors."""
    pitch = np.arctan2(-forward[2], np.hypot(*forward[:2]))
    yaw = np.arctan2(forward[1], forward[0])
    level_left = np.array([-np.sin(yaw), np.cos(yaw), 0])
    roll = np.arctan2(left @ np.cross(forward, level_left), left @ level_left)
    return (np.degrees([pitch, roll, yaw]).round(9) + 0.0).tolist()  # no -0.0
