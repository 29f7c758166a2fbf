"""Follows vehicles from frame to frame, so that they neither flicker nor jump."""

from dataclasses import astuple, dataclass, field, replace

import numpy as np

from viewsmith.bird.lift.vehicles import MOST_OVERLAP, SURE, Sighting, overlap
from viewsmith.geometry import Array, Footprint

PLACE_GAIN, SPEED_GAIN, LOOK_GAIN = 0.4, 0.06, 0.15
GATE_ACROSS_M, GATE_AHEAD_M, GATE_SHARE = 1.6, 2.5, 0.1
CONFIRMED_AFTER, LOST_AFTER = 3, 5


@dataclass
class _Track:
    shown: Sighting
    hits: int
    misses: int = 0
    speed: Array = field(default_factory=lambda: np.zeros(2))
    """In metres a frame."""
    turned: int = 0

    def coast(self) -> None:
        right, ahead = (_place(self.shown) + self.speed).tolist()
        self.shown = replace(self.shown, footprint=replace(self.shown.footprint, right_m=right, ahead_m=ahead))
        self.misses += 1

    def gap(self, sighting: Sighting) -> float:
        """Below 1 where the sighting may be this vehicle."""
        gate = GATE_ACROSS_M, GATE_AHEAD_M + GATE_SHARE * abs(sighting.footprint.ahead_m)
        return float(np.linalg.norm((_place(sighting) - _place(self.shown)) / gate))

    def update(self, sighting: Sighting) -> None:
        self.hits, self.misses = self.hits + 1, 0
        old = np.array(astuple(self.shown.footprint))
        change = np.array(astuple(sighting.footprint)) - old
        # Front and back are easily confused, so a vehicle turns round only when most frames say so.
        self.turned = max(self.turned + (1 if abs((change[4] + 180) % 360 - 180) > 90 else -1), 0)
        if self.turned > LOST_AFTER:
            old[4], self.turned = old[4] + 180, 0
        change[4] = (change[4] + 90) % 180 - 90
        look = max(LOOK_GAIN, 1 / self.hits)
        new = old + change * (PLACE_GAIN, PLACE_GAIN, look, look, look)
        new[4] = (new[4] + 180) % 360 - 180
        self.speed = self.speed + change[:2] * max(SPEED_GAIN, 0.6 / self.hits)
        height, colour = (
            was + look * (now - was)
            for was, now in ((self.shown.height_m, sighting.height_m), (self.shown.colour, sighting.colour))
        )
        self.shown = Sighting(Footprint(*new.tolist()), float(height), np.asarray(colour), sighting.score)


def _place(sighting: Sighting) -> Array:
    return np.array([sighting.footprint.right_m, sighting.footprint.ahead_m])


class Tracker:
    """The first frame's sure sightings show at once; later newcomers, once they have lasted."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._started = False

    def update(self, sightings: list[Sighting]) -> list[Sighting]:
        for track in self._tracks:
            track.coast()
        gaps = sorted(
            (track.gap(sighting), t, s) for t, track in enumerate(self._tracks) for s, sighting in enumerate(sightings)
        )
        unclaimed = dict(enumerate(sightings))
        for gap, t, s in gaps:
            if gap < 1 and self._tracks[t].misses and s in unclaimed:
                self._tracks[t].update(unclaimed.pop(s))
        newcomers = [
            _Track(sighting, 1 if self._started else CONFIRMED_AFTER)
            for sighting in unclaimed.values()
            if sighting.score >= SURE
        ]
        alive: list[_Track] = []
        for track in self._tracks + newcomers:
            lost = track.misses >= (LOST_AFTER if track.hits > CONFIRMED_AFTER else 1)
            if not lost and all(
                overlap(track.shown.footprint, elder.shown.footprint) <= 2 * MOST_OVERLAP for elder in alive
            ):
                alive.append(track)
        self._tracks, self._started = alive, True
        return [track.shown for track in alive if track.hits >= CONFIRMED_AFTER]
