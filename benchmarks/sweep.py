"""`sweep` against the plain GQN reference, at several sizes, and on a large capture as a whole process."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import plain_gqn
import torch
from gqn import PRESET, SCENES, plain_copy
from scaling import measure
from sweep_capture import WORLD, posed
from timing import seconds

from viewsmith import Lens, Scene
from viewsmith.cli.main import keep_freed_memory
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import write_picture
from viewsmith.scenes.caster import render

SIZES = {(64, 64): 32, (200, 112): 6, (400, 225): 2, (800, 450): 1}
"""With how many views to time at each."""
PHOTOS = 300


def reference():
    """Return a job that draws one view of each of SCENES scenes, as the GQN benchmark's plain form does."""
    recipe, batches = PRESET.build(None, 0)
    model, batch = plain_copy(recipe.model), batches.batch(0, range(SCENES))

    @torch.inference_mode()
    def job():
        plain_gqn.draw(model, plain_gqn.represent(model, batch["pictures"], batch["poses"]), batch["queries"][:, 0])

    return job


def speed():
    plain = reference()
    for size, count in SIZES.items():
        scene, lens = Scene(), Lens.from_fov(*size, 55)
        for number, x in enumerate(np.linspace(-1.5, 1.5, 9)):
            camera = posed(x, 0.3 * (-1) ** number, lens)
            scene.add(render(WORLD, camera).picture, camera)
        path = [posed(x, 0, lens) for x in np.linspace(-1, 0.9, count)]
        jobs = [lambda scene=scene, path=path, fast=fast: scene.render(path, fast=fast) for fast in (True, False)]
        slow, *ours = seconds(plain, *jobs, rounds=2)
        figures = [f"{1000 * taken / count:.1f} ms, {slow / SCENES / (taken / count):.2f}×" for taken in ours]
        print(f"{size[0]}×{size[1]}: fast {figures[0]}; default {figures[1]}; plain GQN {1000 * slow / SCENES:.0f} ms")


def large_capture(folder):
    """Photos are rendered small and enlarged, which costs `novel` the same."""
    small, large = Lens.from_fov(480, 270, 55), Lens.from_fov(1920, 1080, 55)
    places = [(x, 0.4 * np.sin(9 * x)) for x in np.linspace(-3, 3, PHOTOS)]
    for number, place in enumerate(places):
        write_picture(folder / f"{number}.jpg", cv2.resize(render(WORLD, posed(*place, small)).picture, (1920, 1080)))
    write_transforms(folder / "transforms.json", [(f"{n}.jpg", posed(*at, large)) for n, at in enumerate(places)])
    for count in 1, 10:
        asked = [(f"{n}.jpg", posed(x, 0, large)) for n, x in enumerate(np.linspace(-2.5, 2.5, count))]
        write_transforms(folder / "at.json", asked)
        measure(
            f"{count} at 1080p from {PHOTOS} photos", "novel", folder, "--at", folder / "at.json", "-o", folder / "out"
        )


if __name__ == "__main__":
    keep_freed_memory()
    speed()
    with tempfile.TemporaryDirectory() as scratch:
        large_capture(Path(scratch))
