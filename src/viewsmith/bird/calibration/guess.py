"""A camera over a plan of the ground, as the fits vary it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from viewsmith.bird.cameras import KnownCamera
from viewsmith.geometry import Array, Lens, Mask, Mount, RoadCamera

SCALES = "focal_px", "height"
"""These change by a factor, so they stay above zero."""


@dataclass(frozen=True)
class Guess:
    """The plan's x is right and its y is back, as in a top view. The camera is above its (column, row)."""

    base_lens: Lens
    focal_px: float
    height: float
    """In the plan's units."""
    pitch_deg: float
    roll_deg: float
    yaw_deg: float
    column: float = 0.0
    row: float = 0.0

    @classmethod
    def of_camera(cls, camera: RoadCamera) -> Self:
        return cls(camera.lens, camera.lens.fx, *asdict(camera.mount).values())

    @cached_property
    def camera(self) -> RoadCamera:
        lens = replace(self.base_lens, fx=self.focal_px, fy=self.base_lens.fy * self.focal_px / self.base_lens.fx)
        return RoadCamera(lens, Mount(self.height, self.pitch_deg, self.roll_deg, self.yaw_deg))

    @property
    def rays_from_plan(self) -> Array:
        """The homography from the plan to directions in camera axes."""
        offsets = np.array([[1, 0, -self.column], [0, -1, self.row], [0, 0, -self.height]])
        return self.camera.posed.rotation.T @ offsets

    def to_picture(self, plan: Array) -> tuple[Array, Mask]:
        return self.camera.lens.project(self._directions(plan))

    def misses_px(self, plan: Array, pixels: Array) -> Array:
        """Compare directions, which unlike pixels stay smooth for points behind the camera."""
        directions = self._directions(plan)
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        return self.focal_px * (directions - self.camera.lens.rays(pixels))

    def moved(self, names: Sequence[str], steps: Array) -> Self:
        values = {
            name: getattr(self, name) * np.exp(step) if name in SCALES else getattr(self, name) + step
            for name, step in zip(names, steps, strict=True)
        }
        return replace(self, **values)

    def rescaled(self, factor: float) -> Self:
        """Return the same camera over a plan that is drawn `factor` times as large."""
        return replace(self, height=self.height * factor, column=self.column * factor, row=self.row * factor)

    def _directions(self, plan: Array) -> Array:
        homography = self.rays_from_plan
        return plan @ homography[:, :2].T + homography[:, 2]


def not_given(known: KnownCamera) -> list[str]:
    return [name.removesuffix("_m") for name, origin in known.origins.items() if origin != "given"]


def as_estimated(camera: RoadCamera, known: KnownCamera) -> KnownCamera:
    return KnownCamera(
        camera,
        {name: "given" if origin == "given" else "estimated" for name, origin in known.origins.items()},
    )


def fit_to_points(start: Guess, free: Sequence[str], plan: Array, pixels: Array) -> tuple[Guess, Array]:
    """Return the best camera near `start`, and the Jacobian of its misses by the free values."""
    if not free:
        return start, np.zeros((0, 0))
    # Each value stays where a lens and a mount are still possible.
    shortest_px = min(start.base_lens.width / 10, start.focal_px)
    limits = {
        "focal_px": (np.log(shortest_px / start.focal_px), 5),
        "height": (-10, 10),
        "pitch_deg": np.array([-90, 90]) - start.pitch_deg,
    }
    fit = least_squares(
        lambda steps: start.moved(free, steps).misses_px(plan, pixels).ravel(),
        np.zeros(len(free)),
        bounds=np.transpose([limits.get(name, (-np.inf, np.inf)) for name in free]),
        x_scale="jac",
        max_nfev=60,
    )
    return start.moved(free, fit.x), fit.jac
