"""What the page of a capture can ask for."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from viewsmith.defaults import NOVEL_MODEL, SAMPLING_MODEL
from viewsmith.errors import InputError
from viewsmith.files.captures import Capture, write_transforms
from viewsmith.files.pictures import write_picture
from viewsmith.files.rotations import rigid_pose
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.geometry.lens import pixel_centres
from viewsmith.novel.convert import ORBIT_RATE
from viewsmith.novel.result import NovelView
from viewsmith.novel.sweep.paths import upwards
from viewsmith.novel.sweep.ranges import common_subject, guessed_range
from viewsmith.viewer.easel import Easel
from viewsmith.viewer.flight import through
from viewsmith.viewer.replies import Reply, download, no_taller_than, picture_url

Vector = tuple[float, float, float]
Pose = tuple[Vector, Vector, Vector, Vector]
"""A camera's right, down and forward directions, and its position."""
Stops = Annotated[list[Pose], Field(max_length=200)]
Shown = Literal["picture", "depth", "generated"]

THUMBNAIL_HEIGHT, CLOUD_POINTS = 192, 12_000
ORBIT_FRAMES, FRAMES_A_LEG = 6 * ORBIT_RATE, 2 * ORBIT_RATE
GENERATED_TINT = np.array([255, 60, 170], np.uint8)


class CapturePage:
    html = "capture.html"

    def __init__(self, name: str, capture: Capture, models: Sequence[str] = ()) -> None:
        self._name, self._views = name, capture.views
        self._easel = Easel(capture, [*models, NOVEL_MODEL, SAMPLING_MODEL])
        self._lenses: dict[str, Lens] = {}
        self._lens(self._easel.models[0])  # a capture that the first model cannot draw is refused now

    def actions(self) -> Iterable[Callable[..., Reply]]:
        return self.describe, self.thumbnail, self.view, self.path, self.save_picture, self.save_path

    def close(self) -> None:
        self._easel.close()

    def describe(self) -> Reply:
        cameras = [view.camera for view in self._views]
        subject, depths = common_subject(cameras), guessed_range(cameras[0], cameras)
        return {
            "name": self._name,
            "models": self._easel.models,
            "views": [
                {"name": view.name, "pose": _listed(view.camera.world_from_camera), "lens": _outline(view.camera.lens)}
                for view in self._views
            ],
            "up": upwards(np.array([camera.world_from_camera for camera in cameras])).tolist(),
            "subject": None if subject is None else subject.tolist(),
            "distance": math.sqrt(depths.near * depths.far),
        }

    def thumbnail(self, number: NonNegativeInt) -> Reply:
        if number >= len(self._views):
            raise InputError(f"the capture has {len(self._views)} pictures, numbered from 0")
        return {"url": picture_url(no_taller_than(self._views[number].read(), THUMBNAIL_HEIGHT))}

    def view(self, model: str, pose: Pose, using: list[int], pixels: PositiveInt, sharp: bool) -> Reply:
        """Draw about `pixels` pixels at most. The reply is empty if a later preview cut this picture short."""
        full = self._lens(model)
        scale = min(math.sqrt(pixels / (full.width * full.height)), 1)
        lens = full.resized(max(round(full.width * scale), 1), max(round(full.height * scale), 1))
        view = (self._easel.sharp if sharp else self._easel.preview)(model, Camera(lens, _matrix(pose)), using)
        if view is None:
            return {}
        reply: Reply = {
            "lens": _outline(full),
            "pictures": {name: picture_url(picture) for name, picture in _pictures(view).items()},
        }
        if view.depth is not None and view.seen is not None:
            reply["depth"] = {"span": view.depth_span(), "usual": float(np.median(view.depth[::4, ::4]))}
            reply["generated"] = 1 - float(view.seen.mean())
            reply["cloud"] = _cloud(view, CLOUD_POINTS if sharp else CLOUD_POINTS // 6)
        return reply

    def path(self, model: str, stops: Stops) -> Reply:
        return {"poses": [_listed(pose) for pose in self._path(model, stops)], "rate": ORBIT_RATE}

    def save_picture(self, model: str, pose: Pose, using: list[int], shown: Shown) -> Reply:
        camera = Camera(self._lens(model), _matrix(pose))
        pictures = _pictures(self._easel.ask(model, lambda scene: scene.view(camera, using=using)))
        if shown not in pictures:
            raise InputError(f"{model} knows no depth, nor what was seen")
        name = "view.png" if shown == "picture" else f"view.{shown}.png"
        return download(name, lambda path: write_picture(path, pictures[shown]))

    def save_path(self, model: str, stops: Stops) -> Reply:
        cameras = [Camera(self._lens(model), pose) for pose in self._path(model, stops)]
        self._easel.ask(model, lambda scene: scene.check(cameras))

        def write(path: Path) -> None:
            write_transforms(path, [(f"{index:04}.png", camera) for index, camera in enumerate(cameras)])

        return download("path.json", write)

    def _lens(self, model: str) -> Lens:
        """The lens of `novel --orbit`, which suits both the capture and the model."""
        if model not in self._lenses:
            self._lenses[model] = self._easel.ask(model, lambda scene: scene.orbit(1))[0].lens
        return self._lenses[model]

    def _path(self, model: str, stops: list[Pose]) -> Iterable[Array]:
        if stops:
            return through(np.array([_matrix(stop) for stop in stops]), FRAMES_A_LEG)
        return [camera.world_from_camera for camera in self._easel.ask(model, lambda scene: scene.orbit(ORBIT_FRAMES))]


def _matrix(pose: Pose) -> Array:
    return rigid_pose(np.transpose(pose[:3]), np.array(pose[3]))


def _listed(world_from_camera: Array) -> list[list[float]]:
    return world_from_camera[:3].T.tolist()


def _outline(lens: Lens) -> Reply:
    return {"width": lens.width, "height": lens.height, "focal": lens.fx}


def _pictures(view: NovelView) -> dict[Shown, Array]:
    if view.seen is None:
        return {"picture": view.picture}
    tinted = np.where(view.seen[..., None], view.picture, view.picture // 2 + GENERATED_TINT // 2)
    return {"picture": view.picture, "depth": view.depth_picture(), "generated": tinted}


def _cloud(view: NovelView, count: int) -> Reply:
    """Return about `count` of the view's pixels as points in the world, less those that were generated."""
    assert view.depth is not None and view.seen is not None
    lens, step = view.camera.lens, math.ceil(math.sqrt(view.depth.size / count))
    seen = view.seen[::step, ::step]
    rays = lens.rays(pixel_centres(lens.width, lens.height)[::step, ::step][seen])
    points = rays / rays[:, 2:] * view.depth[::step, ::step][seen][:, None] @ view.camera.rotation.T
    return {"points": (points + view.camera.position).tolist(), "colours": view.picture[::step, ::step][seen].tolist()}
