"""`sweep` at several sizes, against the plain GQN reference at 64×64."""

from functools import partial

import numpy as np
import plain_gqn
import torch
from gqn import PRESET, SCENES
from precisions import PRECISIONS, batch_for, in_precision, plain_copy, ratio_heading, trainer_for
from sweep_capture import WORLD, posed
from timing import ratio_row, seconds

from viewsmith import Lens, Scene
from viewsmith.scenes.caster import render

SIZES = {(64, 64): 32, (200, 112): 6, (400, 225): 2, (800, 450): 1}
"""With how many views to time at each."""


def reference():
    """Return a job that draws one view of each of SCENES scenes, as the GQN benchmark's plain form does."""
    trainer = trainer_for(PRESET)
    model, batch = plain_copy(trainer.average), batch_for(trainer)

    @torch.inference_mode()
    def job():
        plain_gqn.draw(model, plain_gqn.represent(model, batch["pictures"], batch["poses"]), batch["queries"][:, 0])

    return partial(in_precision, "fp32", job)


def main(_):
    ratio_heading()
    plain = reference()
    for size, count in SIZES.items():
        scene, lens = Scene(), Lens.from_fov(*size, 55)
        for number, x in enumerate(np.linspace(-1.5, 1.5, 9)):
            camera = posed(x, 0.3 * (-1) ** number, lens)
            scene.add(render(WORLD, camera).picture, camera)
        path = [posed(x, 0, lens) for x in np.linspace(-1, 0.9, count)]
        for fast in True, False:
            jobs = [partial(in_precision, each, partial(scene.render, path, fast=fast)) for each in PRECISIONS]
            slow, *ours = seconds(plain, *jobs, rounds=2)
            ratio_row(f"`sweep`{' --fast' * fast}, {size[0]}×{size[1]} views", count, slow * count / SCENES, *ours)
