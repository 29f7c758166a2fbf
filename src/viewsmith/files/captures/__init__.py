"""Captures: posed pictures from transforms.json, COLMAP or LLFF."""

from pathlib import Path

from viewsmith.errors import InputError
from viewsmith.files.captures import colmap
from viewsmith.files.captures.capture import Capture, View
from viewsmith.files.captures.llff import read_llff
from viewsmith.files.captures.transforms import read_poses, read_transforms, write_transforms

__all__ = ["Capture", "View", "find_capture", "read_capture", "read_poses", "write_transforms"]


def read_capture(path: Path) -> Capture:
    """Read a capture's file, or the first that a folder has of transforms.json, COLMAP and LLFF."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (file := find_capture(path) if path.is_dir() else path) is None:
        raise InputError(f"{path} holds no transforms.json, COLMAP model or poses_bounds.npy")
    if file.name in colmap.FILE_NAMES:
        return colmap.read_colmap(file)
    return read_llff(file) if file.suffix.lower() == ".npy" else read_transforms(file)


def find_capture(folder: Path) -> Path | None:
    usual = folder / "transforms.json", folder / "transforms_train.json"
    for file in (*usual, colmap.find_model(folder), folder / "poses_bounds.npy"):
        if file and file.is_file():
            return file
    others = sorted(folder.glob("transforms*.json"))
    if len(others) > 1:
        raise InputError(f"{folder} holds several captures; name one: {', '.join(file.name for file in others)}")
    return others[0] if others else None
