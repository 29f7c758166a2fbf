import base64
import json
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from http.client import HTTPConnection
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest

from viewsmith.bird.cameras import CameraHints
from viewsmith.files.captures import write_transforms
from viewsmith.files.pictures import decode_picture, write_picture
from viewsmith.files.video import VideoWriter
from viewsmith.geometry import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.scenes.rooms import make_room
from viewsmith.viewer.launch import open_page
from viewsmith.viewer.server import Server

MARKUP = "&lt;b&gt; 'x'"
"""Legal in a file's name on any system, and changed by a page that takes it for HTML."""


class Viewer:
    """A page's server, and requests to it as the page makes them."""

    def __init__(self, server):
        self.url, self.port = server.url, server.server_address[1]

    def request(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return SimpleNamespace(status=response.status, headers=response.headers, body=response.read())

    def ask(self, action, status=200, **values):
        response = self.request("POST", f"/api/{action}", json.dumps(values))
        assert response.status == status, response.body
        return json.loads(response.body)

    def refusal(self, action, **values):
        return self.ask(action, 400, **values)["error"]

    @staticmethod
    def content(url):
        return base64.b64decode(url.partition(",")[2])

    def picture(self, url):
        return decode_picture(self.content(url), "a reply")


@contextmanager
def serving(source, hints=None, models=(), **options):
    page = open_page(source, hints or CameraHints(), GroundGrid(), models, **options)
    with closing(page), Server("127.0.0.1", 0) as server:
        server.show(page)
        Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield Viewer(server)
        finally:
            server.shutdown()


@pytest.fixture
def view():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(serving(*arguments, **options))


@pytest.fixture(scope="package")
def room(tmp_path_factory):
    """Four views of a room that both shipped models can draw."""
    folder, made = tmp_path_factory.mktemp("capture") / f"room {MARKUP}", make_room("ring", "test", 1, views=4)
    names, pictures = [f"{number} {MARKUP}.png" for number in range(4)], [made.picture(number) for number in range(4)]
    for name, picture in zip(names, pictures, strict=True):
        write_picture(folder / name, picture)
    write_transforms(folder / "transforms.json", zip(names, made.cameras, strict=True))
    with serving(folder) as viewer:
        yield SimpleNamespace(viewer=viewer, folder=folder, names=names, pictures=pictures, cameras=made.cameras)


@pytest.fixture(scope="package")
def road(tmp_path_factory):
    """A second of grey ground that brightens by ten levels a frame, with a white line 1.5 to 2 m to the right."""
    camera = RoadCamera(Lens.from_fov(320, 180, 60), Mount(1.3, 4))
    right = camera.picture_to_ground(pixel_centres(320, 180))[..., :1].repeat(3, axis=2)
    frames = [np.where((right > 1.5) & (right < 2), 255, 40 + 10 * number).astype(np.uint8) for number in range(11)]
    clip = tmp_path_factory.mktemp("road") / f"road {MARKUP}.mp4"
    with VideoWriter(clip, 10) as writer:
        for number, frame in enumerate(frames):
            writer.write(frame, Fraction(number, 10))
    hints = CameraHints(fov_deg=60, height_m=1.3, pitch_deg=4)
    with serving(clip, hints, ["flat"]) as viewer:
        while viewer.ask("timeline")["growing"]:
            pass
        sliders = viewer.ask("describe")["camera"]
        yield SimpleNamespace(viewer=viewer, clip=clip, frames=frames, camera=camera, hints=hints, sliders=sliders)
