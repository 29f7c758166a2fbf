"""Output that appears whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from viewsmith.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, with its suffix, that becomes `path` if the block ends well."""
    partial = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def write_bytes(path: Path, content: bytes, *, durable: bool = False) -> None:
    """`durable` waits for the disk, so that a power cut cannot leave an empty file under the name."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` if the block ends well."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, where a folder is needed")
    home = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.is_dir())
    with TemporaryDirectory(prefix=".partial-", dir=home) as staging:
        yield Path(staging)
        _merge(Path(staging), folder)


def _merge(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for path in list(source.iterdir()):
        if path.is_dir() and (target / path.name).is_dir():
            _merge(path, target / path.name)
        else:
            path.replace(target / path.name)


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, under any of its names."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    taken = {identity(path) for path in inputs if path.exists()}
    for path in outputs:
        if path.resolve().exists() and identity(path.resolve()) in taken:
            raise InputError(f"{path} is an input and would be overwritten; choose another output")
