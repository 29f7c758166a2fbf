"""Both jobs, with the shipped models, on procedural scenes that no model was trained on."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.display import side_by_side
from viewsmith.bird.pipeline import BirdsEye
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import write_picture
from viewsmith.files.video import VideoWriter
from viewsmith.geometry import Array, Camera, Lens, Mount
from viewsmith.novel.scene import Scene
from viewsmith.progress import tracked
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.streets import Street, make_street

STREET, ROOM = 6, 4
HINTS = CameraHints(fov_deg=70, height_m=1.5, pitch_deg=4, roll_deg=0, yaw_deg=0)
LENS = Lens.from_fov(640, 320, 70)
FRAMES, RATE, METRES_A_FRAME = 30, 15, 0.25
CONTEXT_VIEWS, ZOOM = 4, 3


def drive(street: Street, frames: int, metres_a_frame: float = METRES_A_FRAME) -> list[Camera]:
    """Return the demo's camera at each step along the road."""
    cameras = []
    for frame in range(frames):
        x, y, direction = street.road.to_world(0, frame * metres_a_frame)
        pose = Mount(1.5, 4, yaw_deg=np.degrees(direction - street.road.heading)).world_from_camera
        pose[:2, 3] = x, y
        cameras.append(Camera(LENS, pose))
    return cameras


def bird_demo(folder: Path) -> None:
    street, eye = make_street("test", STREET, clear_lane_m=FRAMES * METRES_A_FRAME), BirdsEye(HINTS)
    frames = [render(street.scene, camera).picture for camera in tracked(drive(street, FRAMES), "street", FRAMES)]
    write_picture(folder / "street.jpg", frames[0])
    tops = {name: BirdsEye(HINTS, name)(frames[0]).picture for name in ("flat", "bridgegan-small", "lift")}
    panels = {"camera": frames[0], **tops, "truth": render_top_view(street.scene, eye.grid).picture}
    write_picture(folder / "bird.png", np.hstack([_titled(picture, title) for title, picture in panels.items()]))
    stream = eye.follow(frames[:1])
    with VideoWriter(folder / "bird.mp4", RATE) as video:
        for index, frame in enumerate(frames):
            video.write(side_by_side(frame, stream(frame)), Fraction(index, RATE))


def novel_demo(folder: Path) -> None:
    room, scene = make_room("ring", "test", ROOM, views=2 * CONTEXT_VIEWS), Scene()
    pictures, given = [room.picture(view) for view in range(len(room.cameras))], range(CONTEXT_VIEWS)
    for view in given:
        scene.add(pictures[view], room.cameras[view])
        write_picture(folder / "room" / f"{view}.png", pictures[view])
    write_transforms(folder / "room" / "transforms.json", [(f"{view}.png", room.cameras[view]) for view in given])
    asked = slice(CONTEXT_VIEWS, 2 * CONTEXT_VIEWS)
    rows = {
        "given": pictures[:CONTEXT_VIEWS],
        "new views": list(scene.render(room.cameras[asked])),
        "truth": pictures[asked],
    }
    panels = [_titled(cv2.resize(np.hstack(row), None, fx=ZOOM, fy=ZOOM), title) for title, row in rows.items()]
    write_picture(folder / "novel.png", np.vstack(panels))
    with VideoWriter(folder / "novel.mp4", RATE) as video:
        for index, picture in enumerate(scene.stream(scene.orbit(2 * FRAMES, 256))):
            video.write(picture, Fraction(index, RATE))


def _titled(picture: Array, title: str) -> Array:
    framed = cv2.copyMakeBorder(picture, 24, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    return cv2.putText(framed, title, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
