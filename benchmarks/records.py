"""Reading and decoding DeepMind's records on one core, against the `tfrecord` package with Pillow."""

import io

import numpy as np
from inputs import SCENES_A_SHARD, shards
from PIL import Image
from tfrecord.reader import tfrecord_loader
from timing import heading, ratio_row, seconds

from viewsmith.files.records import open_records

SHARDS = 2


def main(folder):
    home = shards(folder, SHARDS)

    def theirs():
        for path in home.iterdir():
            for scene in tfrecord_loader(str(path), None, {"frames": "byte", "cameras": "float"}):
                np.stack([np.asarray(Image.open(io.BytesIO(frame))) for frame in scene["frames"]])

    def ours():
        for scene in open_records(home, "train"):
            scene.pictures()

    heading("A second", "Yardstick", "Ours")
    ratio_row("Record reading, scenes", SHARDS * SCENES_A_SHARD, *seconds(theirs, ours))
