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
from viewsmith.geometry import Array, Camera, Lens, Mount, look_at
from viewsmith.novel.scene import Scene
from viewsmith.progress import tracked
from viewsmith.scenes.caster import render, render_top_view
from viewsmith.scenes.clutter import corner
from viewsmith.scenes.rooms import make_room
from viewsmith.scenes.seeds import stream
from viewsmith.scenes.streets import Street, make_street

STREET, ROOM, CORNER = 6, 4, 32
HINTS = CameraHints(fov_deg=70, height_m=1.5, pitch_deg=4, roll_deg=0, yaw_deg=0)
LENS = Lens.from_fov(640, 320, 70)
FRAMES, RATE, METRES_A_FRAME = 30, 15, 0.25
ROOM_VIEWS, PHOTOS, PHOTO_LENS = 4, 6, Lens.from_fov(320, 240, 45)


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
    following = eye.follow(frames[:1])
    with VideoWriter(folder / "bird.mp4", RATE) as video:
        for index, frame in enumerate(frames):
            video.write(side_by_side(frame, following(frame)), Fraction(index, RATE))


def novel_demo(folder: Path) -> None:
    world, scene = corner(stream("demo", CORNER), "test"), Scene()

    def camera(bearing: float, height: float) -> Camera:
        return Camera(PHOTO_LENS, look_at((3.8 * np.sin(bearing), -3.8 * np.cos(bearing), height), (0, 0, 0.45)))

    cameras = [camera(0.2 * step - 0.5, 2 + 0.2 * (-1) ** step) for step in range(PHOTOS)]
    photos = [render(world, each).picture for each in cameras]
    _write_capture(folder / "photos", photos, cameras)
    asked = camera(0, 2.3)
    view = scene.load(folder / "photos").view(asked)
    panels = {
        "nearest photo": photos[PHOTOS // 2 - 1],
        "sweep": view.picture,
        "truth": render(world, asked).picture,
        "sweep's depth": view.depth_picture(),
    }
    write_picture(folder / "novel.png", np.hstack([_titled(picture, title) for title, picture in panels.items()]))
    with VideoWriter(folder / "novel.mp4", RATE) as video:
        for index, picture in enumerate(tracked(scene.stream(scene.orbit(FRAMES), fast=True), "views", FRAMES)):
            video.write(picture, Fraction(index, RATE))
    # An input for a GQN, which knows only such rooms.
    room = make_room("ring", "test", ROOM, views=ROOM_VIEWS)
    _write_capture(folder / "room", [room.picture(index) for index in range(ROOM_VIEWS)], room.cameras)


def _write_capture(folder: Path, pictures: list[Array], cameras: list[Camera]) -> None:
    for index, picture in enumerate(pictures):
        write_picture(folder / f"{index}.png", picture)
    write_transforms(folder / "transforms.json", [(f"{index}.png", camera) for index, camera in enumerate(cameras)])


def _titled(picture: Array, title: str) -> Array:
    framed = cv2.copyMakeBorder(picture, 24, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    return cv2.putText(framed, title, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
