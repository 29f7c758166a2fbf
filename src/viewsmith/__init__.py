"""Show a scene from where no camera stood."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from viewsmith.bird.cameras import CameraHints as CameraHints
    from viewsmith.bird.pipeline import BirdsEye as BirdsEye
    from viewsmith.bird.result import Layer as Layer
    from viewsmith.bird.result import TopView as TopView
    from viewsmith.errors import InputError as InputError
    from viewsmith.files.captures import read_capture as read_capture
    from viewsmith.geometry import Camera as Camera
    from viewsmith.geometry import GroundGrid as GroundGrid
    from viewsmith.geometry import Lens as Lens
    from viewsmith.geometry import Mount as Mount
    from viewsmith.geometry import RoadCamera as RoadCamera
    from viewsmith.geometry import look_at as look_at
    from viewsmith.novel.result import NovelView as NovelView
    from viewsmith.novel.scene import Scene as Scene
    from viewsmith.presets import preset_named as preset_named
    from viewsmith.training.loop import train as train
    from viewsmith.training.run import Run as Run

# Imported on first use, so that the command's help does not wait for PyTorch.
_HOMES = {
    "bird.cameras": ["CameraHints"],
    "bird.pipeline": ["BirdsEye"],
    "bird.result": ["Layer", "TopView"],
    "errors": ["InputError"],
    "files.captures": ["read_capture"],
    "geometry": ["Camera", "GroundGrid", "Lens", "Mount", "RoadCamera", "look_at"],
    "novel.result": ["NovelView"],
    "novel.scene": ["Scene"],
    "presets": ["preset_named"],
    "training.loop": ["train"],
    "training.run": ["Run"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"viewsmith.{module}"), name)
    raise AttributeError(f"module 'viewsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _HOMES.values() for name in names)
