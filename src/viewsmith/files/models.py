"""Model files: weights, the settings that rebuild their network, and how they were trained."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.tensors import read_tensors, write_tensors
from viewsmith.geometry import Array
from viewsmith.progress import note

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class ModelFile:
    kind: str
    """The family of network, such as "bridgegan" or "gqn"."""
    settings: dict[str, Any]
    training: dict[str, Any]
    weights: dict[str, Array]


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.safetensors"))


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    known = list(known)
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
    return InputError(f"no {what} called {name}; {hint}")


def locate_model(name: str | Path, also: Iterable[str] = ()) -> Path:
    """Find a shipped model by its name, a model file, or the model in a run's folder."""
    if str(name) in shipped_names():
        if Path(name).exists():
            note(f"{name} is the shipped model; write ./{name} for your own")
        return SHIPPED / f"{name}.safetensors"
    path = Path(name) / "model.safetensors" if Path(name).is_dir() else Path(name)
    if not path.is_file():
        raise unknown_name("shipped model or model file", str(name), [*also, *shipped_names()])
    return path


def read_model(name: str | Path, also: Iterable[str] = ()) -> ModelFile:
    """`also` are names that need no file, to be suggested for a mistyped one."""
    header, weights = read_tensors(locate_model(name, also), "model", FORMAT_VERSION)
    return ModelFile(header["kind"], header["settings"], header["training"], weights)


def write_model(path: Path, model: ModelFile) -> None:
    """Store weights in fp16, but for any tensor that it cannot hold."""
    weights = {
        name: tensor.astype(np.float16) if tensor.dtype == np.float32 and (abs(tensor) < 6e4).all() else tensor
        for name, tensor in model.weights.items()
    }
    header = {"kind": model.kind, "settings": model.settings, "training": model.training}
    write_tensors(path, "model", FORMAT_VERSION, header, weights)
