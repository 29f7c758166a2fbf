"""A top view, with what is known about it."""

from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from viewsmith.bird.cameras import KnownCamera
from viewsmith.files.pictures import encode_picture
from viewsmith.geometry import Array, Footprint, GroundGrid


class Layer(IntEnum):
    UNSEEN = 0
    SEEN_GROUND = 1
    FILLED_GROUND = 2
    VEHICLE = 3
    OBSTACLE = 4


LAYER_COLOURS = (0, 0, 0), (128, 128, 128), (80, 140, 220), (240, 70, 60), (250, 200, 50)


class Drawn(NamedTuple):
    """What a model makes of one picture."""

    picture: Array
    layers: Array
    vehicles: list[Footprint]


@dataclass(frozen=True, eq=False)
class TopView:
    picture: Array = field(repr=False)
    """uint8 RGB, of the grid's size. Forward is up."""
    layers: Array = field(repr=False)
    """A Layer for each pixel."""
    vehicles: list[Footprint]
    camera: KnownCamera
    grid: GroundGrid
    """Maps between this picture's pixels and metres."""

    def to_json(self) -> dict[str, Any]:
        return {
            "camera": self.camera.to_json(),
            "grid": asdict(self.grid) | {"columns": self.grid.columns, "rows": self.grid.rows},
            "vehicles": [
                {name: round(value, 2) for name, value in asdict(vehicle).items()} for vehicle in self.vehicles
            ],
        }

    def _repr_png_(self) -> bytes:
        return encode_picture(self.picture, ".png")
