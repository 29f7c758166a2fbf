"""`viewsmith bird` on a procedural 960×540 clip, as whole processes, and how steady its vehicles are."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from timing import compare, seconds

from viewsmith import BirdsEye, GroundGrid, Layer, Lens, Mount, RoadCamera
from viewsmith.bird.bridgegan.networks import BridgeGAN, BridgeSettings
from viewsmith.demo import HINTS, drive
from viewsmith.files.calibrations import write_camera_file
from viewsmith.files.pictures import write_picture
from viewsmith.files.video import VideoWriter
from viewsmith.scenes.caster import render
from viewsmith.scenes.streets import make_street

LENS, MOUNT = Lens(960, 540, 700, 700, 480, 270, "radtan", (-0.2, 0.04, 0, 0)), Mount(1.5, 4)
FRAMES = 600


def write_clip(path, frames, lens=LENS):
    street = make_street("test", 3, clear_lane_m=10)
    there = [render(street.scene, replace(camera, lens=lens)).picture for camera in drive(street, 30)]
    with VideoWriter(path, 25) as writer:
        for index in range(frames):
            writer.write((there + there[::-1])[index % 60], Fraction(index, 25))
    return there[0]


def viewsmith(*arguments):
    subprocess.run([sys.executable, "-m", "viewsmith", *map(str, arguments)], check=True, capture_output=True)


def opencv_loop(clip, out):
    matrix = np.array([[LENS.fx, 0, LENS.cx - 0.5], [0, LENS.fy, LENS.cy - 0.5], [0, 0, 1]])
    ground = np.array([(-2, 10), (2, 10), (2, 30), (-2, 30)])
    pixels = RoadCamera(replace(LENS, distortion=()), MOUNT).ground_to_picture(ground)[0]
    homography = cv2.getPerspectiveTransform(np.float32(pixels), np.float32(GroundGrid().to_pixels(ground)))
    reader, writer = cv2.VideoCapture(clip), cv2.VideoWriter(out, cv2.VideoWriter.fourcc(*"mp4v"), 25, (192, 320))
    while (frame := reader.read()[1]) is not None:
        straight = cv2.undistort(frame, matrix, np.array(LENS.distortion))
        writer.write(cv2.warpPerspective(straight, homography, (192, 320)))
    writer.release()


def speed(folder):
    clip, out, camera = folder / "clip.mp4", folder / "top.mp4", folder / "camera.yaml"
    write_picture(folder / "frame.jpg", write_clip(clip, FRAMES))
    write_camera_file(camera, LENS, MOUNT)

    def bird(model):
        return lambda: viewsmith("bird", clip, "-o", out, "--camera", camera, "--model", model)

    compare("flat, against a plain OpenCV loop", FRAMES, "frames", lambda: opencv_loop(clip, out), bird("flat"), 1)
    paper, view = BridgeGAN(BridgeSettings()).eval(), torch.rand(1, 3, 320, 192)
    [generator] = seconds(torch.inference_mode()(lambda: paper(view)))
    for model in "bridgegan-small", "lift":
        [taken] = seconds(bird(model), rounds=1)
        print(f"{model}: {FRAMES / taken:.1f} frames/s, {FRAMES / taken * generator:.1f}× the paper's generator alone")
    picture = lambda: viewsmith("bird", folder / "frame.jpg", "-o", folder / "top.png")  # noqa: E731
    ours, importing = seconds(picture, lambda: subprocess.run([sys.executable, "-c", "import torch"], check=True))
    print(f"One picture with no options: {ours:.1f} s, {ours / importing:.1f}× the time of importing PyTorch")


def steadiness():
    """Flicker is the share of a layer's pixels that differ from both the frame before and the frame after."""
    eye, rng, masks = BirdsEye(HINTS), np.random.default_rng(0), {"followed": [], "each frame alone": []}
    for number in range(8):
        street = make_street("test", number, clear_lane_m=5)
        frames = [render(street.scene, camera).picture for camera in drive(street, 20)]
        frames = [(frame + rng.normal(0, 3, frame.shape)).clip(0, 255).astype(np.uint8) for frame in frames]
        for name, draw in zip(masks, (eye.follow(frames[:1]), eye), strict=True):
            masks[name].append([draw(frame).layers for frame in frames])
    for (name, clips), layer in product(masks.items(), (Layer.VEHICLE, Layer.OBSTACLE)):
        marked = np.array(clips) == layer
        changed = np.diff(marked, axis=1)
        print(f"Flicker, {layer.name}, {name}: {(changed[:, 1:] & changed[:, :-1]).sum() / marked[:, 1:-1].sum():.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
    steadiness()
