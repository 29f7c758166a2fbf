"""`lift` from a picture to a top view."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from viewsmith.bird.lift.frames import CELL
from viewsmith.bird.lift.obstacles import lift_obstacles
from viewsmith.bird.lift.painting import hidden_ground, vehicle_patch
from viewsmith.bird.lift.reader import Reader, leveller_for
from viewsmith.bird.lift.retoucher import RESOLUTION_M, apply_correction
from viewsmith.bird.lift.tracking import Tracker
from viewsmith.bird.lift.vehicles import Cells, Sighting, find_vehicles
from viewsmith.bird.result import Drawn, Layer
from viewsmith.bird.views import GroundWarp
from viewsmith.geometry import Array, GroundGrid, Mask, RoadCamera
from viewsmith.geometry.warp import sampled
from viewsmith.nn.device import fast_precision, from_pictures, to_pictures

FOOT_DEPTH_M = 0.5
"""How deep an obstacle is drawn behind the line where it meets the ground."""
SEEN_GROUND_LEAD, CLEAR_GROUND = 0.5, 0.8
"""By how much ground must be likelier than something upright to keep its pixels, and to lend its colour."""
VEHICLE_MARGIN_M = 0.8
OUTLINE_SHADE = 0.55

_places = WeakKeyDictionary[GroundWarp, tuple[Array, Array]]()


class Lifter:
    batch = 1

    def __init__(self, reader: Reader, tracker: Tracker | None = None) -> None:
        self.reader, self.tracker, self.sprites = reader, tracker, reader.network.sprites.cpu().numpy()

    def following(self) -> "Lifter":
        return Lifter(self.reader, Tracker())

    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        drawn = []
        for picture in pictures:
            sketch = self.sketch(picture, warp, flat := warp(picture))
            drawn.append(sketch._replace(picture=self._retouched(sketch, flat, warp.grid)))
        return drawn

    @torch.inference_mode()
    def _retouched(self, sketch: Drawn, flat: Array, grid: GroundGrid) -> Array:
        if not self.reader.network.retoucher.trained:
            return sketch.picture
        device, shrink = self.reader.device, min(grid.resolution_m / RESOLUTION_M, 1)
        maps = [from_pictures(picture[None]).to(device) for picture in (sketch.picture, flat)]
        maps.append(torch.from_numpy(sketch.layers)[None, None].to(device))
        size = max(round(grid.rows * shrink), 1), max(round(grid.columns * shrink), 1)
        small = [F.interpolate(values, size, mode="nearest-exact") for values in maps] if shrink < 1 else maps
        with fast_precision(device):
            correction = self.reader.network.retoucher.correction(*small)
        return to_pictures(apply_correction(maps[0], correction, maps[2]))[0]

    def sketch(self, picture: Array, warp: GroundWarp, flat: Array) -> Drawn:
        """Draw the top view as it is before the generator. `flat` is `warp(picture)`."""
        camera, grid, leveller = warp.camera, warp.grid, leveller_for(warp.camera)
        panorama = leveller.warp(picture)
        reading = self.reader.read([panorama], camera, calibrated=True)
        _, ground, obstacle, unpainted, paint, bonnet = (
            reading.surfaces[0].softmax(dim=0).numpy() * leveller.warp.valid[::2, ::2]
        )
        vehicle, upright = unpainted + paint, obstacle + unpainted + paint

        angles = leveller.angles - np.array([math.radians(camera.mount.yaw_deg), 0], np.float32)
        colour, votes = _shrunk(panorama, CELL), reading.votes[0].movedim(0, -1).numpy()
        ground_range = camera.mount.height_m / angles[..., 1].clip(1e-3)
        cells = Cells(
            angles[..., 0], ground_range, _shrunk(vehicle), _shrunk(paint), colour, votes, reading.vote_doubt[0].numpy()
        )
        sightings = (self.tracker or Tracker()).update(find_vehicles(cells))
        ranges = reading.log_range[0].numpy(), reading.range_doubt[0].numpy()
        obstacles = lift_obstacles(grid, camera.mount.height_m, angles, _shrunk(upright), *ranges, colour)

        top, layers = self._compose(flat, grid, *_label_flat_view(warp, ground, upright, bonnet), *obstacles, sightings)
        footprints = [sighting.footprint for sighting in sightings if grid.holds(sighting.footprint)]
        return Drawn(top, layers, footprints, reading.camera_errors()[0, 0].item())

    def _compose(
        self,
        flat: Array,
        grid: GroundGrid,
        labels: Array,
        clear: Mask,
        standing: Mask,
        colours: Array,
        sightings: list[Sighting],
    ) -> tuple[Array, Array]:
        """Paint hidden ground, then obstacles, then vehicles. Seen ground keeps its own pixels."""
        patches = [patch for sighting in sightings if (patch := vehicle_patch(grid, self.sprites, sighting))]
        covered, hidden, top = np.zeros_like(clear), labels != Layer.SEEN_GROUND, flat.copy()
        for window, layer in patches:
            covered[window] |= layer[..., 3] > 0.5
        # Next to a vehicle lie its shadow and its fringe, which would stain the ground behind it.
        near_vehicle = _grown(covered, VEHICLE_MARGIN_M, grid)
        cv2.copyTo(hidden_ground(flat, clear & ~near_vehicle), hidden.view(np.uint8), top)

        blocked = ((standing & hidden) | (labels == Layer.OBSTACLE)) & ~near_vehicle
        top[blocked] = np.where(standing[blocked][:, None], colours[blocked], flat[blocked])
        rim = blocked & _grown(~blocked, grid.resolution_m, grid)
        top[rim] = top[rim] * OUTLINE_SHADE

        for window, layer in patches:
            blend = (top[window] * (1 - layer[..., 3:]) + layer[..., :3] + 0.5).clip(0, 255)
            top[window] = np.where((covered[window] | hidden[window])[..., None], blend, top[window])
        outside = labels == Layer.UNSEEN
        top[outside] = 0
        order = {
            Layer.UNSEEN: outside,
            Layer.VEHICLE: covered,
            Layer.OBSTACLE: blocked,
            Layer.FILLED_GROUND: hidden,
        }
        return top, np.select(list(order.values()), list(order), Layer.SEEN_GROUND).astype(np.uint8)


def _label_flat_view(warp: GroundWarp, ground: Array, upright: Array, bonnet: Array) -> tuple[Array, Mask]:
    """Give each pixel of the flat view the Layer of what it shows. Also return the ground beyond doubt."""
    here, nearer = _places.get(warp) or _places.setdefault(warp, _grid_in_panorama(warp.camera, warp.grid))
    lead, lead_nearer = (sampled(ground - upright, places) for places in (here, nearer))
    labels = np.where(
        lead >= SEEN_GROUND_LEAD,
        Layer.SEEN_GROUND,
        np.where((lead < 0) & (lead_nearer > 0), Layer.OBSTACLE, Layer.FILLED_GROUND),
    )
    labels[~warp.valid | (sampled(bonnet - ground - upright, here) > 0)] = Layer.UNSEEN
    return labels, (labels == Layer.SEEN_GROUND) & (lead > CLEAR_GROUND)


def _grid_in_panorama(camera: RoadCamera, grid: GroundGrid) -> tuple[Array, Array]:
    """Return where each grid cell lies in the half-size panorama, and where the ground just before it does."""
    panorama, (right, ahead) = (
        leveller_for(camera).panorama,
        np.moveaxis(grid.centres().astype(np.float32), -1, 0),
    )
    bearing = (np.arctan2(right, ahead) + math.radians(camera.mount.yaw_deg) + math.pi) % (2 * math.pi) - math.pi
    distance = np.hypot(right, ahead)

    def places(ranges: Array) -> Array:
        angles = np.stack([bearing, camera.mount.height_m / ranges.clip(1e-3)], axis=-1)
        return (panorama.pixels(angles) / 2 - 0.5).astype(np.float32)

    return places(distance), places(distance - FOOT_DEPTH_M)


def _shrunk(maps: Array, factor: int = CELL // 2) -> Array:
    return cv2.resize(maps, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _grown(mask: Mask, metres: float, grid: GroundGrid) -> Mask:
    side = 2 * min(round(metres / grid.resolution_m), 100) + 1
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0
