"""What `lift`'s generator learns from: the labeller's own sketches, beside true top views."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from viewsmith.bird.data import Triples
from viewsmith.bird.lift.inference import Lifter
from viewsmith.bird.lift.network import Lift
from viewsmith.bird.lift.reader import Reader
from viewsmith.bird.result import Layer
from viewsmith.bird.views import GroundWarp
from viewsmith.geometry import Array, GroundGrid, Lens, Mount, RoadCamera
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.pool import Sample
from viewsmith.scenes.seeds import pick, stream
from viewsmith.scenes.streets import Label, make_street

MOST_KEPT = 2000


class Example(NamedTuple):
    front: Array
    warp: GroundWarp
    top: Array
    known: Array
    """255 where `top` can be trusted."""
    labels: Array | None = None


def wild_example(number: int) -> Example:
    rng, street, grid = stream("sketch cameras", number), make_street("train", number, wild=True), GroundGrid()
    camera = RoadCamera(Lens.from_fov(640, 240, pick(rng, [60, 70, 80])), Mount(rng.uniform(1.15, 1.8), 5))
    warp, top = GroundWarp(camera, grid), render_top_view(street.scene, grid)
    front = render(street.scene, camera.posed, smooth_edges=False).picture
    return Example(front, warp, top.picture, warp.valid * np.uint8(255), street.labels(top))


def pair_example(triples: Triples, number: int) -> Example:
    triple = triples[number]
    return Example(*triples.front(number), triple["bird"], triple["in_view"])


class Sketches:
    def __init__(self, example: Callable[[int], Example], count: int, model: Lift) -> None:
        self.example, self.count, self.model, self._kept = example, count, model, dict[int, Sample]()

    @cached_property
    def _lifter(self) -> Lifter:
        # Copied at first use, when the run's weights are loaded; on the CPU, so that workers can have it.
        return Lifter(Reader(copy.deepcopy(self.model).eval(), torch.device("cpu")), retouching=False)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> Sample:
        if (sample := self._kept.get(number)) is None:
            front, warp, top, known, labels = self.example(number)
            drawn = self._lifter.begin([(front, warp)])[0]()
            if labels is not None:
                # Roofs and treetops are not ground, and a misplaced vehicle would teach it to fade them all.
                known = (
                    known * (labels != Label.OBSTACLE) * ((labels == Label.VEHICLE) == (drawn.layers == Layer.VEHICLE))
                )
            sample = {"homography": warp(front), "bird": top, "in_view": known}
            sample |= {"sketch": drawn.picture, "layers": drawn.layers}
            if len(self._kept) < MOST_KEPT:
                self._kept[number] = sample
        return sample
