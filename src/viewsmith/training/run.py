"""What a run is asked to do, and the folder that keeps it."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.files.models import locate_model, shipped_names, unknown_name
from viewsmith.training.recipe import Preset


@dataclass(frozen=True)
class Run:
    name: str
    preset: Preset
    folder: Path
    data: Path | None = None
    steps: int | None = None
    minutes: float | None = None
    seed: int = 0
    start_from: str | None = None
    checkpoint_every: int | None = None
    """In steps; by default, every two minutes."""

    def __post_init__(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise InputError("give --steps or --minutes, not both")
        for option, value in (
            ("steps", self.steps),
            ("minutes", self.minutes),
            ("checkpoint-every", self.checkpoint_every),
        ):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{option} must be above zero, not {value:g}")
        if not 0 <= self.seed < 2**63:
            raise InputError("--seed must be from 0 to 2**63 - 1")

    @property
    def model_path(self) -> Path:
        return self.folder / "model.safetensors"

    def fraction(self, step: int, seconds: float) -> float:
        return min(seconds / 60 / self.minutes if self.minutes else step / (self.steps or self.preset.steps), 1)

    def as_begun(self) -> Run:
        """A run that is older than a setting goes on as it began."""
        try:
            before = json.loads((self.folder / "run.json").read_bytes())["settings"]
            lacking = [setting for setting in self.preset.former if setting.partition("=")[0] not in before]
        except OSError, ValueError, LookupError, TypeError:  # a damaged record is named when the folder is claimed
            return self
        return replace(self, preset=with_overrides(self.preset, lacking)) if lacking else self

    def describe(self) -> dict[str, Any]:
        """All that decides the result. Folders go by their last name, as this is stored in shared models."""
        asked: dict[str, Any] = {"preset": self.name, "steps": self.steps, "minutes": self.minutes, "seed": self.seed}
        asked |= {
            "data": self.data and self.data.resolve().name,
            "from": self.start_from and Path(self.start_from).name,
        }
        return json.loads(json.dumps(asked | {"settings": flat_settings(self.preset)}))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder, which must be new, empty, or an earlier start of this same run."""
        record = self.folder / "run.json"
        if self.folder.is_file() or (not record.exists() and any(self.folder.glob("[!.]*"))):
            raise InputError(f"{self.folder} exists and is not a training run; choose another name")
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock", blocking=False).acquire()
        except Timeout:
            raise InputError(f"another process is training in {self.folder}") from None
        with lock:
            wanted = self.describe() | {"data": self.data and str(self.data.resolve())}
            if self.start_from and self.start_from not in shipped_names():
                wanted["from"] = str(locate_model(self.start_from).resolve())
            if not any(self.folder.glob("*.safetensors")):  # nothing to lose yet
                write_bytes(record, json.dumps(wanted, indent=1).encode(), durable=True)
            self._check_same(record, wanted)
            for leftover in self.folder.glob(".partial-*"):
                leftover.unlink()
            yield

    def _check_same(self, record: Path, wanted: dict[str, Any]) -> None:
        try:
            before = _flatten(json.loads(record.read_bytes()))
        except (ValueError, AttributeError) as error:
            raise InputError(f"{record} is damaged: {error}") from error
        now = _flatten(wanted)
        changes = [
            f"{key.removeprefix('settings.')} was {was}, now {now.get(key, 'set')}"
            for key, was in before.items()  # not the other way, as a later release may have more settings
            if was != now.get(key) or any(name.startswith(f"{key}.") for name in now)
        ]
        if changes:
            changes = changes[:1] if before.get("preset") != self.name else changes
            raise InputError(f"{self.folder} holds another run ({'; '.join(changes)}); use a new folder and --from")


def flat_settings(preset: Preset) -> dict[str, Any]:
    return _flatten(asdict(preset))


def with_overrides[P: Preset](preset: P, overrides: list[str]) -> P:
    """Apply settings written as `network.width=32`."""
    settings = asdict(preset)
    for override in overrides:
        key, _, text = override.partition("=")
        if key not in flat_settings(preset):
            raise unknown_name("setting", key, flat_settings(preset))
        *parents, last = key.split(".")
        holder = settings
        for parent in parents:
            holder = holder[parent]
        try:
            holder[last] = yaml.safe_load(text)
        except yaml.YAMLError:
            holder[last] = text
    try:
        return TypeAdapter(type(preset)).validate_python(settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"setting {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
