"""Checksummed safetensors files with a JSON header: the container of model files and checkpoints."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.geometry import Array


def write_tensors(path: Path, what: str, version: int, header: dict[str, Any], tensors: dict[str, Array]) -> None:
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    text = json.dumps(header)
    metadata = {
        "viewsmith": what,
        "format_version": str(version),
        "header": text,
        "sha256": _digest(text, tensors),
    }
    write_bytes(path, safetensors.numpy.save(tensors, metadata), durable=True)


def read_tensors(path: Path, what: str, newest_version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("viewsmith") != what:
                raise InputError(f"{path} is not a viewsmith {what} file")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(f"{path} is damaged or is no {what} file: {error}") from error
    if (version := metadata.get("format_version")) not in [str(n + 1) for n in range(newest_version)]:
        raise InputError(f"{path} has {what} format {version}, which needs a newer viewsmith")
    if metadata.get("sha256") != _digest(metadata.get("header", ""), tensors):
        raise InputError(f"{path} is damaged: its checksum does not match")
    return json.loads(metadata["header"]), tensors


def _digest(header: str, tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
