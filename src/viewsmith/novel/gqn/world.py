"""The world that a GQN knows: its 7-number poses, and where its training cameras stood."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from viewsmith.errors import InputError
from viewsmith.geometry import Array, Lens, look_at
from viewsmith.nn.stored import settings

SIZE = 64
BACKDROP_ROWS, BACKDROP_LEVELS = 4, 30
# What is measured of each camera, with how far beyond the training range it may go.
MEASURES = {
    "distance from the centre": 0.08,
    "height": 0.08,
    "pitch in degrees": 4.0,
    "roll in degrees": 3.0,
    "angle from the centre in degrees": 5.0,
}


def pose_vectors(world_from_camera: Array | Tensor) -> Tensor:
    """Return x, y, z, sin yaw, cos yaw, sin pitch, cos pitch."""
    poses = torch.as_tensor(world_from_camera)
    x, y, z = poses[..., :3, 2].unbind(-1)
    yaw = torch.atan2(y, x)
    angles = torch.stack([yaw.sin(), yaw.cos(), z, (x * x + y * y).sqrt()], dim=-1)
    return torch.cat([poses[..., :3, 3], angles], dim=-1).float()


def _measure(world_from_camera: Array) -> Array:
    right, down, forward, position = np.moveaxis(world_from_camera[:, :3], -1, 0)
    distance = np.linalg.norm(position, axis=1)
    inwards = -(forward * position).sum(axis=1) / np.maximum(distance, 1e-9)
    angles = (
        np.arcsin(forward[:, 2].clip(-1, 1)),
        np.arctan2(-right[:, 2], 1e-3 - down[:, 2]),
        np.arccos(inwards.clip(-1, 1)),
    )
    return np.stack([distance, position[:, 2], *np.degrees(angles)], axis=1)


@settings
class World:
    name: str
    fov_deg: float
    lows: tuple[float, float, float, float, float]
    highs: tuple[float, float, float, float, float]
    """The range of each of MEASURES in training."""
    backdrop: tuple[float, float, float] | None = None
    """The colour at the top of nearly every picture, if there is one."""

    @classmethod
    def around(cls, name: str, fov_deg: float, world_from_camera: Array, pictures: Array) -> World:
        """Describe a world by a sample of its cameras and pictures."""
        measures = _measure(world_from_camera).round(3) + 0.0
        lows, highs = (tuple(ends.tolist()) for ends in (measures.min(axis=0), measures.max(axis=0)))
        backdrop = tuple(np.median(pictures[:, :BACKDROP_ROWS], axis=(0, 1, 2)).tolist())
        world = cls(name=name, fov_deg=fov_deg, lows=lows, highs=highs, backdrop=backdrop)
        return world if all(map(world.shows_backdrop, pictures)) else replace(world, backdrop=None)

    def shows_backdrop(self, picture: Array) -> bool:
        return self.backdrop is None or bool(
            (abs(picture[:BACKDROP_ROWS] - self.backdrop).max(axis=-1) < BACKDROP_LEVELS).any()
        )

    def refusal(self, reason: str) -> InputError:
        return InputError(f"this model knows only the world it was trained in ({self.name}), and {reason}")

    @property
    def lens(self) -> Lens:
        return Lens.from_fov(SIZE, SIZE, self.fov_deg)

    def check(self, world_from_camera: Array) -> None:
        """Refuse cameras unlike those of training, for which the picture would be wrong."""
        for (name, slack), values, low, high in zip(
            MEASURES.items(), _measure(world_from_camera).T, self.lows, self.highs, strict=True
        ):
            if len(outside := values[~((values >= low - slack) & (values <= high + slack))]):
                known = f"{low:.3g}" if high - low < slack else f"{low:.3g} to {high:.3g}"
                raise self.refusal(f"a camera lies outside it: its {name} is {outside[0]:.3g}, not {known}")

    def orbit(self, start: Array, frames: int) -> Array:
        """Return poses that circle the vertical axis from a camera's own."""
        turns = [
            look_at((0, 0, 0), (np.cos(angle), np.sin(angle), 0)) for angle in np.arange(frames) * 2 * np.pi / frames
        ]
        return np.stack(turns) @ turns[0].T @ start
