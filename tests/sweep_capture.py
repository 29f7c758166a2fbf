"""A textured corner with things in it, and cameras before it."""

from functools import cache

import numpy as np

from viewsmith import Camera, Lens, look_at
from viewsmith.scenes.caster import render
from viewsmith.scenes.patterns import Pattern
from viewsmith.scenes.scene import Lighting, Scene
from viewsmith.scenes.solids import Material, Shape, block, solid, turn

LENS, MIDDLE = Lens.from_fov(160, 120, 55), np.array([0, 0, 0.6])


def _world():
    rng = np.random.default_rng(0)

    def printed(size):
        return Material(rng.uniform(0, 0.2, 3), rng.uniform(0.7, 1, 3), Pattern.SHAPES.pick(rng), size)

    things = [
        block((-30, 30), (-30, 30), (-1, 0), printed(5)),
        block((-30, 30), (1.5, 2), (0, 30), printed(6)),
        solid(Shape.BOX, (-0.7, 0, 0.5), (1, 1, 1), printed(3), turn(2, 0.5)),
        solid(Shape.CYLINDER, (0.9, -0.3, 0.7), (0.8, 0.8, 1.4), printed(3)),
    ]
    return Scene.of(things, Lighting((1.0, -9.0, 9.0), (0.0,) * 3, (1.2,) * 3, (1.0,) * 3, (1.0,) * 3))


WORLD = _world()


def posed(x, z, lens=LENS):
    return Camera(lens, look_at((x, -4, 1.8 + z), MIDDLE))


@cache
def photo(camera):
    return render(WORLD, camera)


def psnr(picture, truth):
    return 10 * np.log10(255**2 / (np.square(picture.astype(float) - truth).mean() + 1e-9))


TARGET = posed(0.05, 0.05)
