"""Time and peak memory of whole commands at a usual size of input, and at ten times that."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bird import write_clip
from files.test_records import example, record

from viewsmith.files.captures import write_transforms
from viewsmith.scenes.rooms import make_room

# A small process starts the command, as a child's peak memory begins at its parent's.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(title, *arguments):
    start, line = time.perf_counter(), [sys.executable, "-c", MEASURE, sys.executable, "-m", "viewsmith"]
    done = subprocess.run([*line, *map(str, arguments)], check=True, capture_output=True)
    print(f"{title}: {time.perf_counter() - start:.1f} s, {int(done.stdout) / 1024:.0f} MB", flush=True)


def clip(folder, frames):
    write_clip(folder / "clip.mp4", frames)
    camera = "--fov", 70, "--height", 1.5, "--pitch", 4
    measure(f"bird, {frames} frames", "bird", folder / "clip.mp4", "-o", folder / "top.mp4", "--model", "flat", *camera)


def capture(folder, views):
    room = make_room("ring", "test", 0, views=views, size=256)
    for view in range(views):
        (folder / f"{view}.jpg").write_bytes(room.jpeg(view))
    write_transforms(folder / "transforms.json", [(f"{view}.jpg", camera) for view, camera in enumerate(room.cameras)])
    measure(f"novel, {views} views", "novel", folder, "-o", folder / "orbit.mp4", "--orbit", 20, "--fast")


def shards(folder, count):
    room, home = make_room("ring", "test", 0, views=8), folder / "rooms_ring_camera" / "train"
    poses = [(*camera.position, np.arctan2(-camera.position[1], -camera.position[0]), 0) for camera in room.cameras]
    home.mkdir(parents=True)
    (folder / "shard").write_bytes(record(example(poses, [room.jpeg(view) for view in range(8)])) * 500)
    for shard in range(count):
        os.link(folder / "shard", home / f"{shard:04}-of-2160.tfrecord")
    measure(f"train, {count} shards", "train", "gqn-small", "--data", home, "--steps", 10, "-o", folder / "run")


if __name__ == "__main__":
    for job, usual in (clip, 250), (capture, 30), (shards, 216):
        for size in usual, 10 * usual:
            with tempfile.TemporaryDirectory() as scratch:
                job(Path(scratch), size)
