"""Pictures in, top views out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from viewsmith.bird.cameras import CameraHints, KnownCamera
from viewsmith.bird.lift.nodding import Nodding
from viewsmith.bird.models import TopViewModel, estimated, load_model, wants_estimate
from viewsmith.bird.result import TopView
from viewsmith.bird.views import GroundWarp
from viewsmith.defaults import BIRD_MODEL
from viewsmith.errors import InputError
from viewsmith.files.ahead import in_parallel
from viewsmith.files.arrays import as_picture
from viewsmith.files.pictures import exif_focal_px
from viewsmith.geometry import Array, GroundGrid

BATCH = 4
PITCH_STEP_DEG = 0.05
"""Tracked pitch moves in steps, so that the warp for each can be kept."""
KEPT_CELLS = 4_000_000
"""The warps that a stream keeps have at most this many grid cells together."""

_last_warp = lru_cache(maxsize=1)(GroundWarp)


class Stream:
    """Call it on one camera's frames, in order. Vehicles are followed, and so is a pitch that was estimated."""

    def __init__(self, model: TopViewModel, camera: KnownCamera, grid: GroundGrid) -> None:
        self.model, self.camera, self.grid = model.following(), camera, grid
        tracked = model.reader is not None and camera.origins["pitch_deg"] == "estimated"
        self._nodding, self._applied_deg = Nodding(camera.camera) if tracked else None, 0.0
        self._warp = lru_cache(max(KEPT_CELLS // (grid.rows * grid.columns), 1))(_last_warp)
        self._warp(camera.camera, grid)  # a grid out of sight is refused now

    def __call__(self, frame: Any) -> TopView:
        return next(self._begin([self._aimed(as_picture(frame))]))

    @contextmanager
    def over(self, frames: Iterable[Array]) -> Iterator[Iterator[TopView]]:
        """Give the views that calls would, to within rounding, but work on several frames at once."""
        aimed = map(self._aimed, frames)
        with in_parallel(self._begin, iter(lambda: list(islice(aimed, BATCH)), [])) as futures:
            yield (view for future in futures for view in future.result())

    def check(self, frame: Array) -> None:
        lens, (height, width, _) = self.camera.camera.lens, frame.shape
        if (width, height) != (lens.width, lens.height):
            raise InputError(f"a frame is {width}×{height}, but the first was {lens.width}×{lens.height}")

    def _aimed(self, frame: Array) -> tuple[Array, KnownCamera]:
        self.check(frame)
        if not self._nodding:
            return frame, self.camera
        if abs((nod_deg := self._nodding(frame)) - self._applied_deg) > PITCH_STEP_DEG:
            self._applied_deg = round(nod_deg / PITCH_STEP_DEG) * PITCH_STEP_DEG
        return frame, self.camera.with_mount(pitch_deg=self.camera.camera.mount.pitch_deg + self._applied_deg)

    def _begin(self, aimed: list[tuple[Array, KnownCamera]]) -> Iterator[TopView]:
        """Each view is finished when it is asked for."""
        finishers = self.model.begin([(frame, self._warp(known.camera, self.grid)) for frame, known in aimed])
        return (TopView(*finish(), known, self.grid) for finish, (_, known) in zip(finishers, aimed, strict=True))


class BirdsEye:
    """Call it on a picture: a path, an RGB array, a PIL picture or a 3×H×W tensor."""

    def __init__(
        self,
        camera: CameraHints | None = None,
        model: str | Path = BIRD_MODEL,
        grid: GroundGrid | None = None,
    ) -> None:
        self.hints, self.grid = camera or CameraHints(), grid or GroundGrid()
        self.model = load_model(model, self.grid)

    def __call__(self, picture: Any) -> TopView:
        pixels = as_picture(picture)
        return self.follow([pixels], exif_focal_px(Path(picture)) if isinstance(picture, str | Path) else None)(pixels)

    def follow(self, sample: Sequence[Any], exif_focal: float | None = None) -> Stream:
        """Start a stream. What the hints leave out of the camera is estimated from a few of its frames."""
        return Stream(self.model, self.camera_for(sample, exif_focal), self.grid)

    def camera_for(self, sample: Sequence[Any], exif_focal: float | None = None) -> KnownCamera:
        pictures = [as_picture(frame) for frame in sample]
        if len({picture.shape for picture in pictures}) != 1:
            raise InputError("a camera is found from one or more frames of one size")
        known = self.hints.camera_for(pictures[0].shape[1], pictures[0].shape[0], exif_focal)
        return estimated(self.model, pictures, known) if wants_estimate(self.model, known) else known

    def wants_frames(self, first: Array) -> bool:
        """Say whether anything of the camera would be estimated for frames like this one."""
        return wants_estimate(self.model, self.hints.camera_for(first.shape[1], first.shape[0]))
