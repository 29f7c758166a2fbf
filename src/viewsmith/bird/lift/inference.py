"""`lift` from a picture to a top view."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from weakref import WeakKeyDictionary

import torch

from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.network import Reading
from viewsmith.bird.lift.painting import sprites_for
from viewsmith.bird.lift.reader import Reader
from viewsmith.bird.lift.sketching import sketch
from viewsmith.bird.lift.tracking import Memory
from viewsmith.bird.lift.vehicles import Box
from viewsmith.bird.result import Drawn
from viewsmith.bird.views import GroundWarp, Shot
from viewsmith.geometry import Footprint
from viewsmith.nn.device import fast_precision, from_pictures, to_pictures


class Lifter:
    def __init__(self, reader: Reader, memory: Memory | None = None, *, retouching: bool = True) -> None:
        self.reader, self.memory = reader, memory
        self.retouching = retouching and reader.network.retoucher.trained
        self._prepared = WeakKeyDictionary[GroundWarp, tuple[Layout, torch.Tensor]]()

    def following(self) -> Lifter:
        follower = Lifter(self.reader, Memory(), retouching=self.retouching)
        follower._prepared = self._prepared
        return follower

    @torch.inference_mode()
    def begin(self, shots: Sequence[Shot]) -> list[Callable[[], Drawn]]:
        finishers: list[Callable[[], Drawn]] = []
        # A nod can change the panorama's size, and a batch has one.
        for _, alike in groupby(shots, lambda shot: self._layout(shot[1]).leveller.panorama):
            pictures, warps = zip(*alike, strict=True)
            panoramas = [self._layout(warp).leveller.warp(each) for each, warp in zip(pictures, warps, strict=True)]
            readings = self.reader.read(panoramas, [warp.camera for warp in warps], calibrated=True)
            for number, warp in enumerate(warps):
                maps = from_pictures(panoramas[number]), from_pictures(warp(pictures[number])).contiguous()
                finishers.append(
                    partial(self._finish, warp, *maps, Reading(*(each[number, None] for each in readings)))
                )
        return finishers

    def _layout(self, warp: GroundWarp) -> Layout:
        if warp not in self._prepared:
            self._prepared[warp] = Layout(warp), sprites_for(self.reader.network.sprites.cpu(), warp.grid)
        return self._prepared[warp][0]

    @torch.inference_mode()
    def _finish(self, warp: GroundWarp, panorama: torch.Tensor, flat: torch.Tensor, reading: Reading) -> Drawn:
        network, device = self.reader.network, self.reader.device
        top, layers, boxes = sketch(*self._prepared[warp], panorama, flat, reading, self.memory)
        if self.retouching:
            with fast_precision(device):
                maps = (each[None].to(device) for each in (top, flat, layers[None]))
                top = network.retoucher(*maps, warp.grid.resolution_m)[0]
        footprints = (Footprint(*box[: Box.HEIGHT]) for box in boxes.tolist() if box[Box.SCORE])
        return Drawn(to_pictures(top), layers.to(torch.uint8).numpy(), list(filter(warp.grid.holds, footprints)))
