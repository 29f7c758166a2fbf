"""What the page of a road picture or clip can ask for."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import NonNegativeFloat

from viewsmith.bird.calibration.overlay import draw_ground
from viewsmith.bird.cameras import CameraHints, KnownCamera
from viewsmith.bird.display import LARGEST_PANEL, marked
from viewsmith.bird.models import load_model
from viewsmith.bird.pipeline import BirdsEye, Stream
from viewsmith.bird.result import TopView
from viewsmith.bird.samples import sample_frames
from viewsmith.defaults import BIRD_MODEL
from viewsmith.errors import InputError
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.models import unknown_name
from viewsmith.files.reading import blaming
from viewsmith.geometry import GroundGrid, Mount, RoadCamera
from viewsmith.viewer.footage import Frame, open_footage
from viewsmith.viewer.replies import Reply, download, no_taller_than, picture_url
from viewsmith.viewer.rulers import Pin, measured

SHIPPED_MODELS = BIRD_MODEL, "flat", "bridgegan-small"


@dataclass(frozen=True)
class Sliders:
    focal_px: float
    height_m: float
    pitch_deg: float
    roll_deg: float
    yaw_deg: float


class RoadPage:
    html = "road.html"

    def __init__(self, name: str, source: Path, hints: CameraHints, grid: GroundGrid, models: Sequence[str]) -> None:
        self._name, self._hints, self._grid = name, hints, grid
        self._model_names = list(dict.fromkeys([*models, *SHIPPED_MODELS]))
        eye = BirdsEye(hints, self._model_names[0], grid)
        self._models = {self._model_names[0]: eye.model}
        self._start, self._notice = _first_camera(eye, source)
        self._footage, self._thread = open_footage(source), ThreadPoolExecutor(1)

    def actions(self) -> Iterable[Callable[..., Reply]]:
        return self.describe, self.timeline, self.source, self.top, self.measure, self.save_camera

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._footage.close()

    def describe(self) -> Reply:
        lens = self._start.camera.lens
        return {
            "name": self._name,
            "models": self._model_names,
            "size": (lens.width, lens.height),
            "grid": asdict(self._grid) | {"columns": self._grid.columns, "rows": self._grid.rows},
            "camera": self._start.values,
            "origins": self._start.origins,
            "notice": self._notice,
        }

    def timeline(self) -> Reply:
        return self._footage.timeline._asdict()

    def source(self, at: NonNegativeFloat, camera: Sliders, grid: bool) -> Reply:
        (picture, label), now = self._footage.frame(at), self._camera(camera)
        picture = no_taller_than(picture, LARGEST_PANEL)
        fitted = _fitted(now, Frame(picture, label))
        shown = draw_ground(picture, fitted, self._grid) if grid else picture
        return {"url": picture_url(shown), "label": label, "fov_deg": now.lens.fov_deg}

    def top(self, at: NonNegativeFloat, camera: Sliders, model: str, mark: bool) -> Reply:
        if model not in self._model_names:  # a page may not name files of its own
            raise unknown_name("model in this viewer", model, self._model_names)
        view = self._thread.submit(self._top_view, at, self._camera(camera), model).result()
        return {"url": picture_url((marked(view) if mark else view).picture, ".png"), "vehicles": len(view.vehicles)}

    def measure(self, camera: Sliders, pins: list[Pin]) -> Reply:
        return measured(pins, self._camera(camera), self._grid)

    def save_camera(self, camera: Sliders) -> Reply:
        now, given = self._camera(camera), self._hints.calibration
        placement = given.top_view if given else None
        return download("camera.yaml", lambda path: write_camera_file(path, now.lens, now.mount, placement))

    def _camera(self, sliders: Sliders) -> RoadCamera:
        values, lens = asdict(sliders), self._start.camera.lens
        focal = values.pop("focal_px")
        return RoadCamera(replace(lens, fx=focal, fy=focal * lens.fy / lens.fx), Mount(**values))

    def _top_view(self, at: float, camera: RoadCamera, model: str) -> TopView:
        if model not in self._models:
            self._models[model] = load_model(model, self._grid)
        frame = self._footage.frame(at)
        # A new stream each time, as the slider gives frames in no order.
        stream = Stream(self._models[model], replace(self._start, camera=_fitted(camera, frame)), self._grid)
        return stream(frame.picture)


def _fitted(camera: RoadCamera, frame: Frame) -> RoadCamera:
    height, width = frame.picture.shape[:2]
    with blaming(frame.label):
        return replace(camera, lens=camera.lens.for_picture(width, height))


def _first_camera(eye: BirdsEye, source: Path) -> tuple[KnownCamera, str | None]:
    """Where no road is found, start from usual values and say so: the sliders are there to mend them."""
    frames, exif_focal = sample_frames(source, eye.wants_frames)
    with blaming(source):
        assumed = eye.hints.camera_for(frames[0].shape[1], frames[0].shape[0], exif_focal)
    try:
        return eye.camera_for(frames, exif_focal), None
    except InputError:
        return assumed, "No road was found to estimate the camera by. Start by moving the pitch until the horizon fits."
