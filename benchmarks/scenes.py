"""The scene generators, on all cores: in memory once warm, and as the whole command with its files."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import cv2

from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.streets import make_street

CAMERA = RoadCamera(Lens.from_fov(448, 192, 70), Mount(1.5, 5)).posed


def street(number):
    scene = make_street("train", number).scene
    render(scene, CAMERA)
    render_top_view(scene, GroundGrid())


def room(number):
    made = make_room("ring", "train", number)
    for view in range(10):
        made.jpeg(view)


def in_memory(draw, count):
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        list(pool.map(draw, range(count, count + 100), chunksize=5))
        start = time.perf_counter()
        list(pool.map(draw, range(count), chunksize=5))
        return time.perf_counter() - start


def whole_command(world, count):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        line = [sys.executable, "-m", "viewsmith", "data", world, "-o", folder, "--train", str(count), "--test", "0"]
        subprocess.run(line, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    whole_command("rooms", 1)  # compiles the ray caster, if this is its first use
    print(
        f"In memory: {300 / in_memory(street, 300):.0f} pairs/s, {10_000 / in_memory(room, 1000):.0f} frames/s",
        flush=True,
    )
    print(f"Streets: {1000 / whole_command('streets', 1000):.0f} pairs/s")
    print(f"Rooms: {40_000 / whole_command('rooms', 4000):.0f} frames/s")
