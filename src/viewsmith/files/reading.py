"""What every reader shares: errors that name the file, and folders listed as people number them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from viewsmith.errors import InputError

# What code that walks a parsed file raises when the content has another shape than it expects.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@contextmanager
def blaming(name: Path | str, *causes: type[Exception], fault: str = "is damaged") -> Iterator[None]:
    """Turn what goes wrong in the block into one line that starts with the file's name.

    `causes` are the exceptions by which a parser reports bad content.
    """
    expected: tuple[type[Exception], ...] = (OSError, *causes)
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{name} ", f"{name}:", "cannot read ")):
            raise
        raise InputError(f"{name}: {error}") from error
    except expected as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        detail = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{name} {fault}: {detail[:200] or type(error).__name__}") from error


def list_names(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Name the files with these suffixes in any case: 9 before 10, and none that is hidden."""
    with blaming(folder), os.scandir(folder) as entries:
        names = [
            entry.name
            for entry in entries
            if entry.name.lower().endswith(suffixes) and not entry.name.startswith(".") and not entry.is_dir()
        ]
    return sorted(names, key=natural_order)


def natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def read_text(path: Path, limit_bytes: int) -> str:
    with blaming(path, UnicodeDecodeError, fault="is not UTF-8 text"):
        if path.stat().st_size > limit_bytes:
            raise InputError(f"{path} is past the limit of {limit_bytes // 10**6} MB for such a file")
        return path.read_text(encoding="utf-8-sig")
