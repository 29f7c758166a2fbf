"""Where the lines along a road meet. Where there are any, that gives pitch and yaw more finely than the network."""

import math

import cv2
import numpy as np

from viewsmith.bird.lift.frames import level_from_camera
from viewsmith.geometry import Array, RoadCamera
from viewsmith.geometry.panorama import Panorama
from viewsmith.geometry.warp import sampled

WORKING_FOCAL = 700.0
SHORTEST_PX, MOST_LINES = 12, 120
FURTHEST_HEIGHTS, WIDEST_HEIGHTS = 16.0, 4.5
"""Lines count up to this far ahead and aside, in camera heights: beyond, roads bend and slope."""
END_ERROR_PX, BEND_DEG = 0.6, 0.6
STRAY_ODDS = 0.15
"""Of a line that does not run along the road, against one that meets the point exactly."""
PITCHES_DEG, YAWS_DEG = np.linspace(-2, 2, 41), np.linspace(-8, 8, 65)
"""What is tried, about the network's own answer."""
FULL_LENGTH_PX, BELIEF = 60.0, 1.5


def ground_lines(picture: Array, camera: RoadCamera, panorama: Panorama, ground: Array) -> Array:
    """Return N × 2 unit rays, in a level camera's axes, to the ends of straight edges on the ground nearby.

    `ground` is its chance over the panorama, at half the size.
    """
    scale = min(WORKING_FOCAL / camera.lens.fx, 1)
    lens = camera.lens.resized(max(round(camera.lens.width * scale), 1), max(round(camera.lens.height * scale), 1))
    grey = cv2.resize(
        cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (lens.width, lens.height), interpolation=cv2.INTER_AREA
    )
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) + 0.5
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    if not len(ends := ends[np.argsort(-lengths)[: (lengths > SHORTEST_PX).sum()]]):
        return np.zeros((0, 2, 3))
    rays = lens.rays(ends) @ level_from_camera(camera.mount.pitch_deg, camera.mount.roll_deg).T
    on_ground = sampled(ground, (panorama.project(rays) / 2 - 0.5).astype(np.float32)).min(axis=1) > 0.5
    x, y, z = rays.sum(axis=1).T
    return rays[on_ground & (z < FURTHEST_HEIGHTS * y) & (abs(x) < WIDEST_HEIGHTS * y)][:MOST_LINES]


def meeting_point(lines: Array, yaw_deg: float, doubts_deg: tuple[float, float]) -> tuple[float, float]:
    """Return the pitch to add and the yaw, as their means given the lines and the network's doubts in each."""
    pitch, yaw = np.radians(np.meshgrid(PITCHES_DEG, yaw_deg + YAWS_DEG))
    directions = np.stack([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), np.cos(yaw) * np.cos(pitch)], axis=-1)
    normals, middles = np.cross(lines[:, 0], lines[:, 1]), lines.sum(axis=1) / 2
    lengths = np.linalg.norm(normals, axis=1)
    # The angle by which each line would have to turn about its middle, to run through each point.
    turns = directions @ normals.T / lengths / np.sqrt((1 - (directions @ middles.T) ** 2).clip(1e-4))
    spreads = np.hypot(END_ERROR_PX / (lengths * WORKING_FOCAL), math.radians(BEND_DEG))
    weights = BELIEF * (lengths * WORKING_FOCAL / FULL_LENGTH_PX).clip(max=1)
    # Edges come in pairs and rows that share their errors, so many count for little more than a few.
    weights /= math.sqrt(max(weights.sum() / 6, 1))
    logs = np.log(STRAY_ODDS + np.exp(-0.5 * (turns / spreads) ** 2)) @ weights
    logs -= abs(PITCHES_DEG) / doubts_deg[0] + abs(YAWS_DEG[:, None]) / doubts_deg[1]
    chances = np.exp(logs - logs.max())
    return math.degrees(np.average(pitch, weights=chances)), math.degrees(np.average(yaw, weights=chances))
