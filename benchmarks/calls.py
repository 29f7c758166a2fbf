"""What users call, as a whole command and from Python, on small and large inputs."""

import shlex
from typing import NamedTuple

import inputs
from timing import heading, process, row, viewsmith

TWICE = """
import time
start = time.perf_counter()
from pathlib import Path
import viewsmith as v
{setup}
for turn in range(2):
    {call}
    print(time.perf_counter() - start)
    start = time.perf_counter()
"""


class Call(NamedTuple):
    title: str
    command: str | None
    setup: str = ""
    call: str | None = None
    """Python's first call counts its imports and `setup`."""


def top_views(folder):
    road, many, camera = (
        inputs.road_picture(folder).name,
        inputs.road_pictures(folder, 1000).name,
        inputs.camera_file(folder).name,
    )
    yield Call("`bird`, one picture", f"bird {road} -o top.png", "eye = v.BirdsEye()", f"eye('{road}')")
    yield Call(
        "`bird`, 1,000 pictures of a given camera",
        f"bird {many} -o tops --camera {camera}",
        f"eye = v.BirdsEye(v.CameraHints('{camera}'))",
        f"for path in Path('{many}').iterdir(): eye(path)",
    )
    yield Call("`bird`, the same as a `--sequence`", f"bird {many} -o followed --camera {camera} --sequence")
    for title, frames, rows in ("720p", 250, 720), ("4K", 100, 2160):
        clip = inputs.clip(folder, frames, rows).name
        yield Call(
            f"`bird`, {frames} frames of {title}",
            f"bird {clip} -o top.mp4",
            "from viewsmith.bird.convert import Converter; eye = v.BirdsEye()",
            f"Converter(eye).convert(Path('{clip}'), Path('top.mp4'))",
        )
    yield Call(
        "`calibrate`, one picture",
        f"calibrate {road} -o found.yaml",
        "eye = v.BirdsEye()",
        f"eye.camera_for(['{road}'])",
    )


def novel_views(folder):
    for photos, width, height in (3, 64, 64), (300, 64, 64), (3, 1920, 1080), (300, 1920, 1080):
        home = inputs.capture(folder, photos, width, height).name
        yield Call(
            f"`novel`, 4 views from {photos} photos at {width}×{height}",
            f"novel {home} --at {home}/at.json -o views",
            "from viewsmith.files.captures import read_poses; "
            f"capture = v.read_capture(Path('{home}')); scene = v.Scene().load(capture); "
            f"asked = read_poses(Path('{home}/at.json'), capture)",
            "scene.render([camera for _, camera in asked])",
        )


def data(folder):
    yield Call(
        "`data`, 200 streets (Python: one core, no files)",
        "data streets -o streets --train 200 --test 0",
        "from viewsmith.bird.data import street_triple",
        "for number in range(200): street_triple('train', v.GroundGrid(), number)",
    )
    for kind in "ring", "free", "shepard-metzler":
        yield Call(
            f"`data`, 300 {kind} rooms of 10 views (likewise)",
            f"data rooms -o {kind} --kind {kind} --train 300 --test 0",
            "from viewsmith.scenes.rooms import make_room",
            f"for number in range(300): list(map(make_room('{kind}', 'train', number).jpeg, range(10)))",
        )
    yield Call("`calibrate --pairs`, those streets", "calibrate --pairs streets -o paired.yaml")
    for count in 2, 2160:
        home = inputs.shards(folder, count).relative_to(folder)
        yield Call(
            f"`train gqn-small`, 10 steps on {count:,} shards",
            f"train gqn-small --data {home} --steps 10 -o run-{count}",
            "preset = v.preset_named('gqn-small')",
            f"v.train(v.Run('gqn-small', preset, Path(f'run-{count}-{{turn}}'), Path('{home}'), steps=10))",
        )
    yield Call(
        "`eval flat`, PSNR, SSIM and LPIPS of 8 streets",
        "eval flat --count 8",
        "from viewsmith.evaluation.bird import score_top_views",
        "score_top_views(None, None, v.CameraHints(), 8, 'vgg')",
    )


def viewer(folder):
    opening = (
        "from viewsmith.viewer.launch import open_page; page = open_page(Path('{}'), v.CameraHints(), v.GroundGrid()); "
    )
    setup = opening.format(inputs.capture(folder, 300, 1920, 1080).name) + "pose = page.describe()['views'][99]['pose']"
    for title, pixels, sharp in ("preview", 60_000, False), ("sharp frame, 720p", 1280 * 720, True):
        call = f"pose[3][0] += 0.01; page.view('sweep', pose, list(range(300)), {pixels}, {sharp})"
        yield Call(f"The viewer's {title}, from 300 photos", None, setup, call)
    setup = opening.format(inputs.road_picture(folder).name) + "from viewsmith.viewer.road_page import Sliders"
    yield Call("The viewer's top view", None, setup, "page.top(0, Sliders(700, 1.5, 4 + turn, 0, 0), 'lift', False)")


def exports(_):
    """The command exports; Python runs the graph."""
    feed = (
        "import numpy as np, onnxruntime; graph = onnxruntime.InferenceSession('model.onnx'); "
        "known = {'tensor(uint8)': lambda shape: np.random.randint(0, 255, shape, 'uint8'), "
        "'tensor(float)': lambda shape: np.float32(np.ones(shape) * np.resize([1, 9], shape[-1]))}; "
        "feed = {each.name: known[each.type](each.shape) for each in graph.get_inputs()}"
    )
    for model in "lift", "bridgegan-small", "sweep", "gaqn-small":
        yield Call(
            f"`export {model}` (Python: running it)", f"export {model} -o model.onnx", feed, "graph.run(None, feed)"
        )


def start_up(_):
    yield Call("`--help` (Python: importing)", "--help", "", "pass")
    yield Call("`bird --help`", "bird --help")
    yield Call("`demo`", "demo")


def main(folder):
    heading("Seconds", "Command", "Peak MB", "Python, first", "Again", "Peak MB")
    for group in top_views, novel_views, data, viewer, exports, start_up:
        for call in group(folder):
            cells = [""] * 5
            if call.command:
                done = viewsmith(*shlex.split(call.command), folder=folder)
                cells[:2] = f"{done.seconds:.3g}", f"{done.peak_mb:.0f}"
            if call.call:
                done = process("-c", TWICE.format(setup=call.setup, call=call.call), folder=folder)
                times = [float(line) for line in done.lines if line[0].isdigit()]
                cells[2:] = *(f"{round(taken, 3):.3g}" for taken in times), f"{done.peak_mb:.0f}"
            row(call.title, *cells)
