"""DeepMind's GQN data sets, as TFRecords or as the PyTorch ports' converters leave them."""

from viewsmith.files.records.conventions import CONVENTIONS, Convention, world_from_camera
from viewsmith.files.records.dataset import Records
from viewsmith.files.records.folders import RECORD_SUFFIXES, holds_records, open_records
from viewsmith.files.records.scene import RecordScene

__all__ = [
    "CONVENTIONS",
    "RECORD_SUFFIXES",
    "Convention",
    "RecordScene",
    "Records",
    "holds_records",
    "open_records",
    "world_from_camera",
]
