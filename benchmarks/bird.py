"""`viewsmith bird` on a procedural 960×540 clip, as whole processes, and how steady its vehicles are."""

from dataclasses import replace
from functools import partial
from itertools import product

import cv2
import numpy as np
import torch
from inputs import LENS, MOUNT, camera_file, clip, road_picture
from precisions import DEVICE, PRECISIONS, in_precision, ratio_heading
from timing import process, ratio_row, row, seconds, viewsmith

from viewsmith import BirdsEye, GroundGrid, Layer, RoadCamera
from viewsmith.bird.bridgegan.networks import BridgeGAN, BridgeSettings
from viewsmith.demo import HINTS, drive
from viewsmith.scenes.caster import render
from viewsmith.scenes.streets import make_street

FRAMES = 2000


def opencv_loop(source, out):
    matrix = np.array([[LENS.fx, 0, LENS.cx - 0.5], [0, LENS.fy, LENS.cy - 0.5], [0, 0, 1]])
    ground = np.array([(-2, 10), (2, 10), (2, 30), (-2, 30)])
    pixels = RoadCamera(replace(LENS, distortion=()), MOUNT).ground_to_picture(ground)[0]
    homography = cv2.getPerspectiveTransform(np.float32(pixels), np.float32(GroundGrid().to_pixels(ground)))
    reader, writer = cv2.VideoCapture(source), cv2.VideoWriter(out, cv2.VideoWriter.fourcc(*"mp4v"), 25, (192, 320))
    while (frame := reader.read()[1]) is not None:
        straight = cv2.undistort(frame, matrix, np.array(LENS.distortion))
        writer.write(cv2.warpPerspective(straight, homography, (192, 320)))
    writer.release()


def speed(folder):
    source, out, camera = clip(folder, FRAMES), folder / "top.mp4", ("--camera", camera_file(folder))
    paper, view = BridgeGAN(BridgeSettings()).eval().to(DEVICE), torch.rand(1, 3, 320, 192, device=DEVICE)
    generator = partial(in_precision, "fp32", torch.inference_mode()(lambda: paper(view)))

    def bird(*options):
        return lambda: viewsmith("bird", source, "-o", out, *options)

    ratio_heading()
    for title, options in ("with no options", ()), ("--model bridgegan-small", ("--model", "bridgegan-small", *camera)):
        ours = seconds(*(partial(in_precision, each, bird(*options)) for each in PRECISIONS), rounds=1, warm_up=False)
        ratio_row(f"`bird` {title}, frames", FRAMES, FRAMES * seconds(generator)[0], *ours)
    flat = seconds(lambda: opencv_loop(source, out), bird("--model", "flat", *camera), rounds=1, warm_up=False)
    ratio_row("`bird` --model flat, frames", FRAMES, *flat)
    picture = partial(viewsmith, "bird", road_picture(folder), "-o", folder / "top.png")
    importing, ours = seconds(lambda: process("-c", "import torch"), picture, rounds=5)
    row("One picture with no options, seconds", f"{importing:.2f}", f"{ours:.2f} ({ours / importing:.2f}× the time)")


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


def main(folder):
    speed(folder)
    steadiness()
