"""Finding a data set's shards from whichever folder or file the user names."""

from pathlib import Path
from typing import Literal

from viewsmith.errors import InputError
from viewsmith.files.reading import list_names
from viewsmith.files.records.conventions import CONVENTIONS
from viewsmith.files.records.dataset import Records

TFRECORD_SUFFIXES = (".tfrecord", ".tfrecords")
RECORD_SUFFIXES = (*TFRECORD_SUFFIXES, ".pt", ".pt.gz")
SPLITS = ("train", "test")


def holds_records(path: Path) -> bool:
    """Say whether `open_records` is the reader for this file or folder."""
    if not path.is_dir():
        return path.name.lower().endswith(RECORD_SUFFIXES)
    folders = [path, *_set_folders(path)]
    return any(_shard_names(folder / part) for folder in folders for part in ("", *SPLITS))


def open_records(path: Path, split: Literal["train", "test"], set_name: str | None = None) -> Records:
    if set_name is not None and set_name not in CONVENTIONS:
        raise InputError(f"no data set called {set_name}; there are {', '.join(CONVENTIONS)}")
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file():
        folder, names = path.parent, [path.name]
    else:
        folder, names = _find_shards(path, split, set_name)
    parts = folder.resolve().parts
    note = None
    if path.is_dir() and parts[-1] != split:
        held = f"only the {parts[-1]} split" if parts[-1] in SPLITS else "no train and test folders"
        note = f"{path} has {held}; using its scenes as the {split} split"
    # Converters add to the name, as in rooms_ring_camera_torch.
    named = (name for part in reversed(parts[-2:]) for name in CONVENTIONS if part.startswith(name))
    return Records(folder.absolute(), names, set_name or next(named, None), note)


def _find_shards(path: Path, split: str, set_name: str | None) -> tuple[Path, list[str]]:
    for folder in (path / split, *(path / other for other in SPLITS if other != split), path):
        if names := _shard_names(folder):
            return folder, names
    sets = [folder for folder in _set_folders(path) if folder.name.startswith(set_name or "") and holds_records(folder)]
    if len(sets) > 1:
        raise InputError(f"{path} holds several data sets; name one: {', '.join(folder.name for folder in sets)}")
    if not sets:
        raise InputError(f"{path} holds no {set_name or 'GQN'} records ({', '.join(RECORD_SUFFIXES)})")
    return _find_shards(sets[0], split, set_name)


def _set_folders(path: Path) -> list[Path]:
    return sorted({folder for name in CONVENTIONS for folder in path.glob(f"{name}*") if folder.is_dir()})


def _shard_names(folder: Path) -> list[str]:
    """Take each scene once: converters and gunzip may leave their copies beside the originals."""
    names = list_names(folder, RECORD_SUFFIXES) if folder.is_dir() else []
    packed_copies = {f"{name}.gz" for name in names}
    originals = [name for name in names if name.lower().endswith(TFRECORD_SUFFIXES)]
    return originals or [name for name in names if name not in packed_copies]
