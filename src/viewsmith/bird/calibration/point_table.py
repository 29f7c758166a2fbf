"""The text file of measured ground points."""

import csv
from contextlib import suppress
from pathlib import Path

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.reading import blaming, read_text
from viewsmith.geometry import Array

COLUMNS = "column", "row", "right_m", "ahead_m"
MOST_BYTES = 10**6


def read_points(path: Path) -> tuple[Array, Array, list[int]]:
    """Return pixels, ground points and their line numbers. The file counts pixels from 0, as editors do."""
    rows: dict[int, list[float]] = {}
    header: list[str] = list(COLUMNS)
    with blaming(path, csv.Error):
        for line, text in enumerate(read_text(path, MOST_BYTES).splitlines(), 1):
            cells = _cells(text)
            names, numbers = [cell.lower().replace(" ", "_") for cell in cells], list(map(_number, cells))
            if set(COLUMNS) <= set(names):
                header = names
            elif any(number is not None for number in numbers) or (rows and any(cells)):
                named = dict(zip(header, numbers, strict=False))
                rows[line] = [number for name in COLUMNS if (number := named.get(name)) is not None]
                if len(rows[line]) < len(COLUMNS) or any(cells[len(header) :]):
                    raise InputError(f"line {line} must have the numbers {', '.join(COLUMNS)}, not {text[:60]!r}")
    table = np.reshape(list(rows.values()), (-1, len(COLUMNS)))
    return table[:, :2] + 0.5, table[:, 2:], list(rows)


def _cells(text: str) -> list[str]:
    if text.lstrip().startswith("#"):
        return []
    delimiter = next((mark for mark in ";\t," if mark in text), " ")
    return [cell.strip() for cell in next(csv.reader([text.strip(" ")], delimiter=delimiter, skipinitialspace=True))]


def _number(cell: str) -> float | None:
    """A comma that did not end the cell is a decimal comma."""
    with suppress(ValueError):
        if np.isfinite(number := float(cell.replace(",", ".").replace("−", "-"))):
            return number
    return None
