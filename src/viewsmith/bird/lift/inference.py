"""`lift` from a picture to a top view."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import torch

from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.painting import sprites_for
from viewsmith.bird.lift.reader import Reader
from viewsmith.bird.lift.sketching import sketch
from viewsmith.bird.lift.tracking import Memory
from viewsmith.bird.lift.vehicles import Box
from viewsmith.bird.result import Drawn
from viewsmith.bird.views import GroundWarp
from viewsmith.geometry import Array, Footprint
from viewsmith.nn.device import fast_precision, from_pictures, to_pictures


class Lifter:
    batch = 1

    def __init__(self, reader: Reader, memory: Memory | None = None, *, retouching: bool = True) -> None:
        self.reader, self.memory = reader, memory
        self.retouching = retouching and reader.network.retoucher.trained
        self._prepared = WeakKeyDictionary[GroundWarp, tuple[Layout, torch.Tensor]]()

    def following(self) -> "Lifter":
        follower = Lifter(self.reader, Memory(), retouching=self.retouching)
        follower._prepared = self._prepared
        return follower

    def draw(self, pictures: Sequence[Array], warp: GroundWarp) -> list[Drawn]:
        return [self._drawn(picture, warp) for picture in pictures]

    @torch.inference_mode()
    def _drawn(self, picture: Array, warp: GroundWarp) -> Drawn:
        network, device = self.reader.network, self.reader.device
        if warp not in self._prepared:
            self._prepared[warp] = Layout(warp), sprites_for(network.sprites.cpu(), warp.grid)
        layout, sprites = self._prepared[warp]
        panorama, flat = layout.leveller.warp(picture), from_pictures(warp(picture)).contiguous()
        reading = self.reader.read([panorama], warp.camera, calibrated=True)
        top, layers, boxes = sketch(layout, sprites, from_pictures(panorama), flat, reading, self.memory)
        if self.retouching:
            with fast_precision(device):
                maps = (each[None].to(device) for each in (top, flat, layers[None]))
                top = network.retoucher(*maps, warp.grid.resolution_m)[0]
        footprints = (Footprint(*box[: Box.HEIGHT]) for box in boxes.tolist() if box[Box.SCORE])
        return Drawn(to_pictures(top), layers.to(torch.uint8).numpy(), list(filter(warp.grid.holds, footprints)))
