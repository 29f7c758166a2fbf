"""TFRecord files. A record is a length, its CRC, a tf.train.Example of that length, and its CRC."""

import struct
from array import array
from functools import cache
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from viewsmith.errors import InputError
from viewsmith.files.reading import blaming
from viewsmith.files.records.scene import RecordScene

MAX_RECORD_BYTES = 256_000_000
HEADER = struct.Struct("<QI")
CRC_BYTES = 4


class TFRecordShard:
    """Opening reads only the headers, to find where each record starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets = array("q", [0])
        with blaming(path), path.open("rb", buffering=0) as file:
            size = path.stat().st_size
            while (start := self._offsets[-1]) < size:
                file.seek(start)
                header = file.read(HEADER.size)
                length, crc = HEADER.unpack(header.ljust(HEADER.size, b"\0"))
                if len(header) == HEADER.size and crc != _masked_crc(header[:8]):
                    raise InputError(f"{path} is damaged at byte {start}, or is no uncompressed TFRecord file")
                if length > MAX_RECORD_BYTES:
                    raise InputError(f"{path} has a record past the limit of {MAX_RECORD_BYTES // 10**6} MB")
                if (end := start + HEADER.size + length + CRC_BYTES) > size:
                    raise InputError(f"{path} is cut off after {len(self)} scenes; download it again or remove it")
                self._offsets.append(end)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> RecordScene:
        start, name = self._offsets[index] + HEADER.size, f"{self.path} (scene {index})"
        with blaming(name, DecodeError), self.path.open("rb") as file:
            file.seek(start)
            data = file.read(self._offsets[index + 1] - start - CRC_BYTES)
            if int.from_bytes(file.read(CRC_BYTES), "little") != _masked_crc(data):
                raise InputError(f"{name} is damaged: its CRC does not match")
            features = {entry.key: entry.value for entry in _example_type().FromString(data).features.entries}
        if b"frames" not in features or b"cameras" not in features:
            raise InputError(f"{name} lacks 'frames' or 'cameras', so it is no GQN record")
        poses = np.array(features[b"cameras"].floats.values[:], np.float32)
        return RecordScene(name, poses, features[b"frames"].blobs.values[:])


def _masked_crc(data: bytes) -> int:
    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _example_type() -> Any:
    """Declare as much of tf.train.Example as GQN uses. Fields are numbered in the order given."""
    field = descriptor_pb2.FieldDescriptorProto
    one, many = field.LABEL_OPTIONAL, field.LABEL_REPEATED
    messages = {
        "Blobs": [("values", many, field.TYPE_BYTES)],
        "Floats": [("values", many, field.TYPE_FLOAT)],
        "Feature": [("blobs", one, "Blobs"), ("floats", one, "Floats")],
        "Entry": [("key", one, field.TYPE_BYTES), ("value", one, "Feature")],
        "Features": [("entries", many, "Entry")],
        "Example": [("features", one, "Features")],
    }
    schema = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    for message_name, fields in messages.items():
        message = schema.message_type.add(name=message_name)
        for number, (name, label, kind) in enumerate(fields, 1):
            typed = {"type": field.TYPE_MESSAGE, "type_name": f".{kind}"} if kind in messages else {"type": kind}
            message.field.add(name=name, number=number, label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))
