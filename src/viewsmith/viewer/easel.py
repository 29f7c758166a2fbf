"""One capture under several models. They draw on one thread, where a preview cuts a slow picture short."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from viewsmith.files.captures import Capture
from viewsmith.files.models import unknown_name
from viewsmith.geometry import Camera
from viewsmith.novel.result import NovelView
from viewsmith.novel.scene import Scene


class _Overtaken(Exception):
    """The viewpoint has moved on since this picture was asked for."""


class Easel:
    def __init__(self, capture: Capture, models: Sequence[str]) -> None:
        self.capture, self.models = capture, list(dict.fromkeys(models))
        self._scenes: dict[str, Scene] = {}
        self._thread = ThreadPoolExecutor(1)
        self._overtaken = Event()
        self._gives_way = False

    def ask[T](self, model: str, question: Callable[[Scene], T]) -> T:
        if model not in self.models:  # a page may not name files of its own
            raise unknown_name("model in this viewer", model, self.models)
        return self._thread.submit(lambda: question(self._scene(model))).result()

    def preview(self, model: str, camera: Camera, using: Sequence[int]) -> NovelView:
        self._overtaken.set()
        return self.ask(model, lambda scene: scene.view(camera, fast=True, using=using))

    def sharp(self, model: str, camera: Camera, using: Sequence[int]) -> NovelView | None:
        """Return None if a preview was asked for meanwhile."""

        def draw(scene: Scene) -> NovelView | None:
            self._gives_way = True
            try:
                return scene.view(camera, using=using)
            except _Overtaken:
                return None
            finally:
                self._gives_way = False

        self._overtaken.clear()
        return self.ask(model, draw)

    def close(self) -> None:
        self._overtaken.set()
        self._thread.shutdown(cancel_futures=True)

    def _scene(self, model: str) -> Scene:
        if model not in self._scenes:
            scene = Scene(model).load(self.capture)
            for layer in scene.model.modules():
                layer.register_forward_pre_hook(self._give_way)
            self._scenes[model] = scene
        return self._scenes[model]

    def _give_way(self, *layer_and_inputs: object) -> None:
        if self._gives_way and self._overtaken.is_set():
            raise _Overtaken
