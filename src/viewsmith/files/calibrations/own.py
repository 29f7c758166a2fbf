"""viewsmith's camera file: our own dataclasses as YAML, in our own conventions."""

from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.files.calibrations.calibration import Calibration, named_model, settle_model
from viewsmith.files.calibrations.document import Document, number, numbers
from viewsmith.geometry import Lens, LensModel, Mount, TopViewPlacement

FORMAT_VERSION = 1
SECTIONS = {"lens": Lens, "mount": Mount, "top_view": TopViewPlacement}


def cameras(document: Document) -> dict[str, Document]:
    return {"": document} if "format_version" in document else {}


def read(entry: Document, lens_model: LensModel | None) -> Calibration:
    if (version := number(entry, "format_version")) != FORMAT_VERSION:
        raise InputError(f"it has format {version:g}, which needs a newer viewsmith")
    _refuse_unknown(entry, ["format_version", *SECTIONS])
    lens = _numbers_of(entry, "lens")
    distortion = numbers(entry["lens"], "distortion") if "distortion" in entry["lens"] else ()
    named = named_model(entry["lens"]["model"]) if "model" in entry["lens"] else None
    if named == "pinhole" and any(distortion):
        raise InputError("a pinhole lens has no distortion; its model should be radtan or fisheye")
    lens["model"], lens["distortion"] = settle_model(named, lens_model, distortion)
    return Calibration(
        Lens(**lens),
        Mount(**_numbers_of(entry, "mount")) if "mount" in entry else None,
        TopViewPlacement(**_numbers_of(entry, "top_view")) if "top_view" in entry else None,
        unstated=tuple(field.name for field in fields(Mount) if "mount" in entry and field.name not in entry["mount"]),
    )


def write_camera_file(
    path: Path, lens: Lens, mount: Mount | None = None, top_view: TopViewPlacement | None = None
) -> None:
    document: Document = {"format_version": FORMAT_VERSION}
    for name, section in zip(SECTIONS, (lens, mount, top_view), strict=True):
        if section is not None:
            # YAML cannot hold tuples or NumPy's scalars.
            document[name] = {key: np.asarray(value).tolist() for key, value in asdict(section).items()}
    write_bytes(path, yaml.safe_dump(document, sort_keys=False).encode())


def _numbers_of(entry: Document, name: str) -> dict[str, Any]:
    section, known = entry[name], fields(SECTIONS[name])
    if not isinstance(section, dict):
        raise InputError(f"{name} must have its keys indented below it")
    _refuse_unknown(section, [field.name for field in known])
    return {
        field.name: field.type(number(section, field.name))
        for field in known
        if isinstance(field.type, type)
        and field.type in (int, float)
        and (field.name in section or field.default is MISSING)
    }


def _refuse_unknown(section: Document, known: list[str]) -> None:
    """A misspelt angle would otherwise be taken for zero."""
    if unknown := section.keys() - known:
        raise InputError(f"the key {min(unknown)!r} is not one of {', '.join(known)}")
