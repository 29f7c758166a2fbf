"""Distances on the ground, between points clicked in the source or in the top view."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from viewsmith.geometry import Array, GroundGrid, RoadCamera
from viewsmith.viewer.replies import Reply


@dataclass(frozen=True)
class Pin:
    """It stays on the pixel that was clicked, so its place on the ground follows the mount."""

    on: Literal["source", "top"]
    pixel: tuple[float, float]


def measured(pins: list[Pin], camera: RoadCamera, grid: GroundGrid) -> Reply:
    """Pins pair up in order. Above the horizon, a pin has no place on the ground and its ruler no length."""
    places = [camera.picture_to_ground(pin.pixel) if pin.on == "source" else grid.to_ground(pin.pixel) for pin in pins]
    lengths = [float(np.linalg.norm(end - start)) for start, end in zip(places[::2], places[1::2], strict=False)]
    return {
        "pins": [_located(place, camera, grid) | {pin.on: pin.pixel} for pin, place in zip(pins, places, strict=True)],
        "lengths_m": [length if np.isfinite(length) else None for length in lengths],
    }


def _located(place: Array, camera: RoadCamera, grid: GroundGrid) -> Reply:
    if not np.isfinite(place).all():
        return {"ground": None, "source": None, "top": None}
    pixel, seen = camera.ground_to_picture(place)
    return {"ground": place.tolist(), "source": pixel.tolist() if seen else None, "top": grid.to_pixels(place).tolist()}
