"""What a sequence remembers from frame to frame, so that vehicles and obstacles neither flicker nor jump."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from viewsmith.bird.lift.vehicles import MOST_OVERLAP, SURE, Box, overlaps
from viewsmith.geometry import Array

PLACE_GAIN, SPEED_GAIN, LOOK_GAIN = 0.4, 0.06, 0.15
GATE_ACROSS_M, GATE_AHEAD_M, GATE_SHARE = 1.6, 2.5, 0.1
CONFIRMED_AFTER, LOST_AFTER = 3, 5
OBSTACLE_GAIN = 0.45
"""High, as obstacles slide over the grid while the camera moves."""


@dataclass
class _Track:
    box: Array
    hits: int
    misses: int = 0
    speed: Array = field(default_factory=lambda: np.zeros(2))
    """In metres a frame."""
    turned: int = 0

    def coast(self) -> None:
        self.box[: Box.LENGTH] += self.speed
        self.misses += 1

    def gap(self, seen: Array) -> float:
        """Below 1 where the sighting may be this vehicle."""
        gate = GATE_ACROSS_M, GATE_AHEAD_M + GATE_SHARE * abs(seen[Box.AHEAD])
        return float(np.linalg.norm((seen - self.box)[: Box.LENGTH] / gate))

    def update(self, seen: Array) -> None:
        self.hits, self.misses = self.hits + 1, 0
        change = seen - self.box
        # Front and back are easily confused, so a vehicle turns round only when most frames say so.
        self.turned = max(self.turned + (1 if abs((change[Box.HEADING] + 180) % 360 - 180) > 90 else -1), 0)
        if self.turned > LOST_AFTER:
            self.box[Box.HEADING], self.turned = self.box[Box.HEADING] + 180, 0
        change[Box.HEADING] = (change[Box.HEADING] + 90) % 180 - 90
        self.box += change * np.where(np.arange(len(Box)) < Box.LENGTH, PLACE_GAIN, max(LOOK_GAIN, 1 / self.hits))
        self.box[Box.HEADING] = (self.box[Box.HEADING] + 180) % 360 - 180
        self.speed = self.speed + change[: Box.LENGTH] * max(SPEED_GAIN, 0.6 / self.hits)


class Memory:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._started = False
        self._strength: Tensor | None = None

    def vehicles(self, boxes: Tensor) -> Tensor:
        """The first frame's sure sightings show at once; later newcomers, once they have lasted."""
        unclaimed = dict(enumerate(boxes[boxes[:, Box.SCORE] > 0].double().numpy()))
        for track in self._tracks:
            track.coast()
        gaps = sorted((track.gap(seen), t, s) for t, track in enumerate(self._tracks) for s, seen in unclaimed.items())
        for gap, t, s in gaps:
            if gap < 1 and self._tracks[t].misses and s in unclaimed:
                self._tracks[t].update(unclaimed.pop(s))
        hits = 1 if self._started else CONFIRMED_AFTER
        tracks = [track for track in self._tracks if track.misses < (LOST_AFTER if track.hits > CONFIRMED_AFTER else 1)]
        tracks += [_Track(seen, hits) for seen in unclaimed.values() if seen[Box.SCORE] >= SURE]
        doubles = (overlaps(_boxes(tracks)).tril(-1) > 2 * MOST_OVERLAP).any(dim=1)
        self._tracks, self._started = [track for track, double in zip(tracks, doubles, strict=True) if not double], True
        return _boxes([track for track in self._tracks if track.hits >= CONFIRMED_AFTER])

    def obstacles(self, strength: Tensor) -> Tensor:
        self._strength = strength if self._strength is None else torch.lerp(self._strength, strength, OBSTACLE_GAIN)
        return self._strength


def _boxes(tracks: list[_Track]) -> Tensor:
    return torch.from_numpy(np.array([track.box for track in tracks], np.float32).reshape(-1, len(Box)))
