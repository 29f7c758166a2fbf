"""Procedural inputs, each written once into the benchmarks' folder."""

import os
from dataclasses import replace
from fractions import Fraction
from functools import cache

import cv2
import numpy as np
from files.test_records import example, record
from sweep_capture import WORLD, posed

from viewsmith import Lens, Mount
from viewsmith.demo import drive
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import encode_picture, write_picture
from viewsmith.files.video import VideoWriter
from viewsmith.scenes.caster import render
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.streets import make_street

LENS, MOUNT = Lens(960, 540, 700, 700, 480, 270, "radtan", (-0.2, 0.04, 0, 0)), Mount(1.5, 4)
SCENES_A_SHARD = 500


@cache
def _road_frames():
    street = make_street("test", 3, clear_lane_m=10)
    there = [render(street.scene, replace(camera, lens=LENS)).picture for camera in drive(street, 30)]
    return there + there[::-1]


@cache
def camera_file(folder):
    write_camera_file(folder / "camera.yaml", LENS, MOUNT)
    return folder / "camera.yaml"


@cache
def road_picture(folder):
    write_picture(folder / "road.jpg", _road_frames()[0])
    return folder / "road.jpg"


@cache
def road_pictures(folder, count):
    (home := folder / f"road-{count}").mkdir()
    files = [encode_picture(frame, ".jpg") for frame in _road_frames()]
    for number in range(count):
        (home / f"{number:04}.jpg").write_bytes(files[number % len(files)])
    return home


@cache
def clip(folder, frames, rows=LENS.height):
    """It drives to and fro. Other sizes are enlarged from the first."""
    path, pictures = folder / f"clip-{frames}-{rows}.mp4", _road_frames()
    with VideoWriter(path, 25) as writer:
        for index in range(frames):
            writer.write(cv2.resize(pictures[index % len(pictures)], (rows * 16 // 9, rows)), Fraction(index, 25))
    return path


@cache
def capture(folder, photos, width, height):
    """Large photos are rendered small and enlarged. `at.json` asks for four views between them."""
    home, lens, shrink = folder / f"capture-{photos}-{width}", Lens.from_fov(width, height, 55), -(-width // 480)
    reach, small = min(photos / 8, 3), lens.resized(width // shrink, height // shrink)
    places = [(x, 0.4 * np.sin(9 * x)) for x in np.linspace(-reach, reach, photos)]
    for number, place in enumerate(places):
        write_picture(home / f"{number}.jpg", cv2.resize(render(WORLD, posed(*place, small)).picture, (width, height)))
    write_transforms(home / "transforms.json", [(f"{n}.jpg", posed(*at, lens)) for n, at in enumerate(places)])
    asked = np.linspace(-0.8, 0.8, 4) * reach
    write_transforms(home / "at.json", [(f"{n}.jpg", posed(x, 0, lens)) for n, x in enumerate(asked)])
    return home


@cache
def shards(folder, count):
    """They are hard links to one."""
    room, home = make_room("ring", "test", 0, views=10), folder / f"shards-{count}" / "rooms_ring_camera" / "train"
    poses = [(*camera.position, np.arctan2(-camera.position[1], -camera.position[0]), 0) for camera in room.cameras]
    home.mkdir(parents=True)
    first, *others = (home / f"{shard:04}-of-{count}.tfrecord" for shard in range(count))
    first.write_bytes(record(example(poses, [room.jpeg(view) for view in range(10)])) * SCENES_A_SHARD)
    for other in others:
        os.link(first, other)
    return home
