"""Pictures in, top views out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from viewsmith.bird.cameras import CameraHints, KnownCamera
from viewsmith.bird.models import DEFAULT_MODEL, load_model
from viewsmith.bird.result import TopView
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.files.arrays import as_picture
from viewsmith.files.pictures import exif_focal_px
from viewsmith.geometry import Array, GroundGrid

BATCH = 4


class BirdsEye:
    """Call it on a picture: a path, a uint8 RGB array, a PIL picture or a 3×H×W tensor."""

    def __init__(
        self,
        camera: CameraHints | None = None,
        model: str | Path = DEFAULT_MODEL,
        grid: GroundGrid | None = None,
    ) -> None:
        self.hints, self.grid = camera or CameraHints(), grid or GroundGrid()
        self.model = load_model(model, self.grid)
        self._warp = lru_cache(4)(lambda camera: GroundWarp(camera, self.grid))

    def __call__(self, picture: Any) -> TopView:
        pixels = as_picture(picture)
        focal = exif_focal_px(Path(picture)) if isinstance(picture, str | Path) else None
        return self.draw([pixels], self.camera_for(pixels, focal))[0]

    def camera_for(self, picture: Array, exif_focal: float | None = None) -> KnownCamera:
        return self.hints.camera_for(picture.shape[1], picture.shape[0], exif_focal)

    def stream(self, frames: Iterable[Any], batch: int = BATCH) -> Iterator[TopView]:
        """Draw one camera's frames in order. A live camera wants `batch=1`, which reads no frame ahead."""
        pictures, camera = map(as_picture, frames), None
        while some := list(islice(pictures, batch)):
            camera = camera or self.camera_for(some[0])
            yield from self.draw(some, camera)

    def draw(self, pictures: Sequence[Array], camera: KnownCamera) -> list[TopView]:
        lens = camera.camera.lens
        for picture in pictures:
            if picture.shape[:2] != (lens.height, lens.width):
                raise InputError(
                    f"a frame is {picture.shape[1]}×{picture.shape[0]}, but the camera's are {lens.width}×{lens.height}"
                )
        return [
            TopView(*drawn, camera, self.grid)
            for drawn in self.model.draw(pictures, self._warp(camera.camera))
        ]
