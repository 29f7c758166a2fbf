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
RIM_M, RIM_LIGHT = (0.05, 0.22), (0.4, 1)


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
    # Sides that fall away are in shade, which sets a grey vehicle off from a grey road.
    inward_m = cv2.distanceTransform(np.pad(opacity[..., 0], 1).astype(np.uint8), cv2.DIST_L2, 3) * grid.resolution_m
    light = np.interp(inward_m[1:-1, 1:-1, None], RIM_M, RIM_LIGHT) * opacity / 255
    layers = np.concatenate([light * black.picture, light * white.picture - light * black.picture, opacity], axis=-1)
    return np.stack(
        [cv2.resize(layer, (columns, rows), interpolation=cv2.INTER_AREA) for layer in np.moveaxis(layers, -1, 0)],
        axis=-1,
    )
