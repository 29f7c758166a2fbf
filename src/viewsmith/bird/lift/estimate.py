"""A camera's mount and focal length, from its pictures of a road alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch

from viewsmith.bird.cameras import KnownCamera, Origin
from viewsmith.bird.lift.frames import USUAL_HEIGHT_M, Surface
from viewsmith.bird.lift.lines import ground_lines, meeting_point
from viewsmith.bird.lift.network import CAMERA_UNITS
from viewsmith.bird.lift.reader import ROWS_ABOVE, Reader, leveller_for
from viewsmith.errors import InputError
from viewsmith.geometry import Array, RoadCamera

START_PITCHES_DEG = 0.0, -9.0, 11.0, 24.0
MOST_ROUNDS, SETTLED_DEG = 6, 0.25
LEAST_GROUND, MOST_DOUBT_DEG = 0.22, 0.49
LEAST_CONTRAST = 3.0
MOST_YAW_DOUBT_DEG = 2.1
MIRROR = np.array([1, -1, -1, 1, 1])


class Opinion(NamedTuple):
    errors: Array
    """Pitch and roll still to add, the yaw, and the logs of the relative height and of the focal's error."""
    doubts: Array
    """The size of error that the network expects of itself in each."""
    ground: float
    """The share of ground below the horizon."""

    @property
    def shows_road(self) -> bool:
        return self.ground >= LEAST_GROUND and self.doubts[0] <= MOST_DOUBT_DEG


def estimate_camera(reader: Reader, pictures: Sequence[Array], known: KnownCamera) -> KnownCamera:
    """Level the pictures as well as is known, ask how far off that is, and go round again."""
    unknown = {name for name, origin in known.origins.items() if origin == "assumed"}
    camera = known.camera
    if not (pictures := [picture for picture in pictures if not _is_blank(picture)]):
        return _without_road(known)
    if "pitch_deg" in unknown:
        starts = [camera.with_mount(pitch_deg=pitch) for pitch in START_PITCHES_DEG]
        camera = min(
            starts,
            key=lambda start: _opinion(reader, pictures[:: max(len(pictures) // 2, 1)], start).doubts[0],
        )
    camera, opinion = _levelled(reader, pictures, camera, unknown)
    if not opinion.shows_road:
        return _without_road(known)
    if "focal_px" in unknown:
        # Only once: going round again would lose the pull towards usual lenses, and the cues are weak.
        gain, lens = math.exp(opinion.errors[4]), camera.lens
        camera = replace(camera, lens=replace(lens, fx=lens.fx * gain, fy=lens.fy * gain))
        if "pitch_deg" in unknown:
            camera = camera.with_mount(
                pitch_deg=math.degrees(math.atan(math.tan(math.radians(camera.mount.pitch_deg)) / gain))
            )
        camera, opinion = _levelled(reader, pictures, camera, unknown)
    yaw_deg = opinion.errors[2]
    if "pitch_deg" in unknown:
        pitch_deg, yaw_deg = np.median([_by_lines(reader, picture, camera, opinion) for picture in pictures], axis=0)
        camera = camera.with_mount(pitch_deg=camera.mount.pitch_deg + pitch_deg)
    if opinion.doubts[2] > MOST_YAW_DOUBT_DEG:  # no clear direction, as in a yard: straight ahead is the safer guess
        unknown -= {"yaw_deg"}
    found = {"yaw_deg": yaw_deg, "height_m": USUAL_HEIGHT_M * math.exp(opinion.errors[3])}
    origins: dict[str, Origin] = dict.fromkeys(unknown, "estimated")
    return KnownCamera(
        camera.with_mount(**{name: value for name, value in found.items() if name in unknown}),
        known.origins | origins,
    )


def _is_blank(picture: Array) -> bool:
    """The network can take an even grain, as of static or a covered lens, for asphalt."""
    return bool(cv2.resize(picture, (8, 8), interpolation=cv2.INTER_AREA).std(axis=(0, 1)).max() < LEAST_CONTRAST)


def _without_road(known: KnownCamera) -> KnownCamera:
    if known.origins["pitch_deg"] == "assumed":
        raise InputError(
            "no road was found to estimate the camera by; give --pitch, with --height and --fov or --camera"
        )
    return known


def _by_lines(reader: Reader, picture: Array, camera: RoadCamera, opinion: Opinion) -> tuple[float, float]:
    leveller = leveller_for(camera)
    chances = reader.read([leveller.warp(picture)], [camera], calibrated=False).surfaces[0].softmax(dim=0)
    lines = ground_lines(picture, camera, leveller.panorama, chances[Surface.GROUND].numpy())
    return meeting_point(lines, opinion.errors[2], (opinion.doubts[0], opinion.doubts[2]))


def _levelled(
    reader: Reader, pictures: Sequence[Array], camera: RoadCamera, unknown: set[str]
) -> tuple[RoadCamera, Opinion]:
    for _ in range(MOST_ROUNDS):
        opinion = _opinion(reader, pictures, camera)
        pitch, roll = opinion.errors[:2] * ("pitch_deg" in unknown, "roll_deg" in unknown)
        camera = camera.with_mount(
            pitch_deg=np.clip(camera.mount.pitch_deg + pitch, -80, 80), roll_deg=camera.mount.roll_deg + roll
        )
        if max(abs(pitch), abs(roll)) < SETTLED_DEG:
            break
    return camera, opinion


def _opinion(reader: Reader, pictures: Sequence[Array], camera: RoadCamera) -> Opinion:
    """The median over the pictures that show a road, each read as it is and mirrored."""
    warp = leveller_for(camera).warp
    below = torch.from_numpy(warp.valid[ROWS_ABOVE::2, ::2].copy())
    opinions = []
    for picture in pictures:
        reading = reader.read([warp(picture)], [camera], calibrated=False, mirrored=True)
        plain, mirrored = reading.camera_errors().numpy()
        logs = reading.camera_doubt.flatten(2)
        doubt = ((-2 * logs).softmax(dim=2) * logs).sum(dim=2).mean(dim=0).exp().numpy() * CAMERA_UNITS
        ground = (
            reading.surfaces[0, :, ROWS_ABOVE // 2 :].softmax(dim=0)[Surface.GROUND] * below
        ).sum() / below.sum().clamp(min=1)
        opinions.append(Opinion((plain + MIRROR * mirrored) / 2, doubt, ground.item()))
    errors, doubts, grounds = zip(*([opinion for opinion in opinions if opinion.shows_road] or opinions), strict=True)
    return Opinion(np.median(errors, axis=0), np.median(doubts, axis=0), float(np.median(grounds)))
