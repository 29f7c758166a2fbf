"""Whatever a user names as a capture: posed files, a scene of DeepMind's records, or photos or a video to be posed."""

from dataclasses import dataclass, field
from pathlib import Path

from viewsmith.errors import InputError
from viewsmith.files.captures import Capture, View, find_capture, read_capture
from viewsmith.files.pictures import list_pictures
from viewsmith.files.records import CONVENTIONS, Records, RecordScene, holds_records, open_records, world_from_camera
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.novel.data import set_name_of
from viewsmith.novel.posing import needs_posing, posed
from viewsmith.progress import note


@dataclass(frozen=True, eq=False)
class RecordedView(View):
    picture: Array = field(kw_only=True, repr=False)

    def read(self) -> Array:
        return self.picture


def open_capture(source: Path, number: int = 0) -> Capture:
    """`number` chooses a scene of DeepMind's records."""
    if source.exists() and holds_records(source):
        records = open_records(source, "test")
        try:
            return Capture(recorded_views(records, records[number], source))
        except IndexError:
            raise InputError(f"{source} has {len(records)} scenes, numbered from 0") from None
    if number:
        raise InputError(f"--scene chooses among records, but {source} is one capture")
    if (source / "images").is_dir() and not find_capture(source) and not list_pictures(source):
        source /= "images"
    if source.is_dir() and not find_capture(source) and not list_pictures(source):
        raise InputError(f"{source} holds no photos, transforms.json, COLMAP model or poses_bounds.npy")
    capture = posed(source) if needs_posing(source) else read_capture(source)
    for line in capture.notes:
        note(line)
    return capture


def recorded_views(records: Records, scene: RecordScene, source: Path | None = None) -> list[View]:
    name, pictures = set_name_of(records), scene.pictures()
    lens = Lens.from_fov(pictures.shape[2], pictures.shape[1], CONVENTIONS[name].fov_deg)
    return [
        RecordedView(f"{index}.png", Camera(lens, pose), source or records.folder, picture=pictures[index])
        for index, pose in enumerate(world_from_camera(name, scene.poses))
    ]
