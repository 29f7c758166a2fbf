"""Single vehicles from straight above, for painting onto top views."""

import cv2
import numpy as np

from viewsmith.geometry import Array, GroundGrid
from viewsmith.scenes.caster import render_top_view
from viewsmith.scenes.patterns import PLAIN
from viewsmith.scenes.scene import Lighting, Scene
from viewsmith.scenes.solids import placed
from viewsmith.scenes.streets.vehicles import vehicle_model

SKY = 0.7, 0.78, 0.88
# The light is overhead, as the sun's side is not known.
NOON = Lighting((0.0, 0.0, 1e6), (0.3, 0.3, 0.3), (0.7, 0.7, 0.7), SKY, SKY)


def vehicle_from_above(kind: str, rows: int, columns: int) -> Array:
    """Return its footprint, nose up: RGB with black paint, what white paint adds to that, and opacity."""
    model = vehicle_model(kind, 0)
    solids = placed(model.solids, (0, 0, 0), np.eye(3))
    if kind == "lorry":  # most of what shows is its load, which must not keep one model's colour
        load = solids["half_size"].prod(axis=1).argmax()
        solids["takes_paint"][load], solids["pattern"][load] = True, PLAIN
    solids["gloss"] = solids["gloss"].clip(max=0.2) * (1 - solids["takes_paint"])
    grid = GroundGrid(-model.length / 2, model.length / 2, model.width / 2, 0.01)
    scenes = (Scene.of([placed(solids, (0, 0, 0), np.eye(3), paint=[shade] * 3)], NOON) for shade in (0, 1))
    black, white = (render_top_view(scene, grid) for scene in scenes)
    opacity = (black.things >= 0)[..., None]
    layers = (
        np.concatenate([black.picture / 255, white.picture / 255 - black.picture / 255, opacity], axis=-1) * opacity
    )
    return np.stack(
        [cv2.resize(layer, (columns, rows), interpolation=cv2.INTER_AREA) for layer in np.moveaxis(layers, -1, 0)],
        axis=-1,
    )
