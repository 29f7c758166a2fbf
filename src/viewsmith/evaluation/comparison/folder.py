"""A comparison's folder: what was asked for, the test set's survey, and each finished entry."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from viewsmith.errors import InputError
from viewsmith.files.atomic import write_bytes
from viewsmith.files.pictures import read_picture, write_picture
from viewsmith.files.reading import blaming, list_names
from viewsmith.geometry import Array

Record = dict[str, Any]
INPUT, TRUTH = "input", "truth"


def read_record(path: Path) -> Record:
    with blaming(path, ValueError, RecursionError):
        if not isinstance(record := json.loads(path.read_bytes()), dict):
            raise ValueError("it holds no JSON object")
    return record


def write_record(path: Path, record: Record) -> None:
    write_bytes(path, json.dumps(record, indent=1).encode(), durable=True)


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def asked(self) -> Path:
        return self.path / "comparison.json"

    @property
    def survey(self) -> Path:
        return self.path / "test-set.json"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def run(self, entry: str) -> Path:
        return self.path / "runs" / entry

    def scores(self, entry: str) -> Path:
        return self.path / "scores" / f"{entry}.json"

    def finished(self) -> list[str]:
        home = self.path / "scores"
        return [name.removesuffix(".json") for name in list_names(home, (".json",))] if home.is_dir() else []

    def picture(self, row: str, number: int) -> Array:
        """`row` is an entry, INPUT or TRUTH."""
        return read_picture(self._picture_path(row, number))

    def write_pictures(self, row: str, pictures: dict[int, Array]) -> None:
        for number, picture in pictures.items():
            write_picture(self._picture_path(row, number), picture)

    def _picture_path(self, row: str, number: int) -> Path:
        return self.path / "pictures" / row / f"{number:06}.png"

    def check(self, wanted: Record) -> None:
        """The folder must be new, empty, or an earlier start of this same comparison."""
        if not self.asked.exists():
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise InputError(f"{self.path} exists and is not a comparison; choose another name")
            return
        before, now = read_record(self.asked), json.loads(json.dumps(wanted))
        changes = [f"{key} was {was}, now {now.get(key)}" for key, was in before.items() if was != now.get(key)]
        if changes:
            changes = changes[:1] if before.get("job") != now["job"] else changes
            raise InputError(f"{self.path} holds another comparison ({'; '.join(changes)}); repeat its options")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for any other process that works on other entries to leave the files that all share."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".lock"):
            yield
