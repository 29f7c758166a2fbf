"""XML, JSON, YAML and KITTI's lines of numbers, parsed into one shape with lower-case keys."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from viewsmith.errors import InputError
from viewsmith.files.reading import MALFORMED, blaming, read_text
from viewsmith.geometry import Array

Document = dict[str, Any]

MAX_BYTES = 16_000_000
MAX_YAML_BYTES = 2_000_000
MAX_NUMBERS = 16
KITTI_LINE = re.compile(r"^[ \t]*P(_rect_0)?\d[: \t]+[-+.\deE]+[ \t]+[-+.\d]", re.IGNORECASE | re.MULTILINE)


class _Loader(yaml.BaseLoader):
    """Ignores tags such as !!opencv-matrix, and leaves scalars as text."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        return _lower_keys(self.construct_pairs(node, deep))


def read_document(path: Path) -> Document:
    """A file that is one list, as nuScenes' is, is put under the key "rows"."""
    text = read_text(path, MAX_BYTES)
    with blaming(path, *MALFORMED, yaml.YAMLError, ElementTree.ParseError, fault="cannot be parsed"):
        content = _parse(text)
    return content if isinstance(content, dict) else {"rows": content}


def numbers(entry: Document, key: str, *counts: int) -> Array:
    """Return the flat numbers of a scalar, a list, a list of rows or an OpenCV matrix."""
    value = entry[key]
    if isinstance(value, dict):
        value = value.get("data")
    rows = value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    if len(rows) > MAX_NUMBERS:
        raise InputError(f"{key} has more than {MAX_NUMBERS} values")
    try:
        found = np.array([float(item) for row in rows for item in (row if isinstance(row, list) else [row])])
    except TypeError, ValueError:
        raise InputError(f"{key} has a value that is not a number") from None
    if not np.isfinite(found).all():
        raise InputError(f"{key} has a value that is not finite")
    if counts and len(found) not in counts:
        raise InputError(f"{key} has {len(found)} values, not {' or '.join(map(str, counts))}")
    return found


def number(entry: Document, key: str) -> float:
    return float(numbers(entry, key, 1)[0])


def first_key(entry: Document, *keys: str) -> str | None:
    return next((key for key in keys if key in entry), None)


def _parse(text: str) -> Any:
    start = text.lstrip()[:1]
    if start == "<":
        return _from_xml(ElementTree.fromstring(text.lstrip()))
    if start in ("{", "["):
        return json.loads(text, object_pairs_hook=_lower_keys)
    if KITTI_LINE.search(text):
        return _lower_keys(re.findall(r"^[ \t]*(\w+)[: \t]+(.*)", text, re.MULTILINE))
    if len(text) > MAX_YAML_BYTES:
        raise InputError(f"it is past the limit of {MAX_YAML_BYTES // 10**6} MB for YAML")
    # OpenCV's first line is not YAML, and `rostopic echo` ends each message with "---".
    return next(yaml.load_all(re.sub(r"(?m)^%YAML.*", "", text), _Loader), None)


def _from_xml(element: ElementTree.Element) -> Any:
    if not len(element):
        return (element.text or "").strip().strip('"')
    if element[0].tag == "_":
        return [_from_xml(child) for child in element]
    return _lower_keys((child.tag, _from_xml(child)) for child in element)


def _lower_keys(pairs: Iterable[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in pairs:
        if key.lower() in document:
            raise InputError(f"{key!r} is given twice")
        document[key.lower()] = value
    return document
