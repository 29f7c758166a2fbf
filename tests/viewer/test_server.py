import re
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from viewsmith.viewer.server import STATIC


def test_the_pages_name_only_files_that_are_served(road):
    for path in STATIC.iterdir():
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"://|innerHTML", text.replace("http://www.w3.org/2000/svg", ""))
        for name in re.findall(r'(?:src="|href="|from "\./)([^"]+)', text):
            assert road.viewer.request("GET", f"/{name}").status == 200
    page = road.viewer.request("GET", "/")
    assert page.body == (STATIC / "road.html").read_bytes()
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/api/describe"])
def test_nothing_else_can_be_read(road, path):
    assert road.viewer.request("GET", path).status == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # a forwarded port
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_page_itself_is_answered(road, headers, status):
    for response in (
        road.viewer.request("GET", "/", None, headers),
        road.viewer.request("POST", "/api/describe", "{}", headers),
    ):
        assert response.status == status
        assert "Access-Control-Allow-Origin" not in response.headers


def test_a_malformed_request_gets_a_reason(road):
    viewer = road.viewer
    assert viewer.request("POST", "/api/describe", "{}", {"Content-Type": "text/plain"}).status == 403
    assert viewer.request("POST", "/api/describe", None, {"Content-Length": "2000000"}).status == 400
    assert [viewer.request("POST", "/api/describe", body).status for body in ("{", "[]", b"\xff")] == [400] * 3
    assert "no such action" in viewer.ask("close", 404)["error"]
    assert viewer.refusal("source", at=-1, camera=road.sliders, grid=True).startswith("at: ")
    assert "finite" in viewer.refusal("source", at=float("inf"), camera=road.sliders, grid=True)
    assert viewer.refusal("save_camera", camera=road.sliders, path="mine.yaml").startswith("path: ")


def test_mistakes_are_one_line(refused, road, room, tmp_path):
    (tmp_path / "bad.jpg").write_text("no picture")
    (tmp_path / "bad.mp4").write_text("no video")
    refused("does not exist", "view", tmp_path / "missing")
    refused("is damaged", "view", tmp_path / "bad.jpg", "--model", "flat")
    refused("is no video", "view", tmp_path / "bad.mp4", "--model", "flat")
    refused("did you mean lift?", "view", road.clip, "--model", "flat", "lyft")
    refused("does not draw top views", "view", road.clip, "--model", "sweep")
    refused("lift", "view", room.folder, "--model", "lift")
    refused("go with neither", "view", road.clip, "--capture", "--height", 1.4)
    refused("0 to 65535", "view", road.clip, "--port", 70000)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused("cannot listen", "view", road.clip, "--port", taken.getsockname()[1])


def test_the_command_serves_this_machine_until_stopped_and_flat_needs_no_pytorch(road):
    code = "import sys, viewsmith.cli.main as cli\ntry: cli.main()\nfinally: print('torch' in sys.modules)"
    options = ["--model", "flat", "--pitch", "4", "--no-browser"]
    with subprocess.Popen([sys.executable, "-c", code, "view", road.clip, *options], stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().decode().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", url)
            with build_opener(ProxyHandler({})).open(url) as page:
                assert b"Top view" in page.read()
            process.terminate()
            assert (process.wait(60), process.stdout.read().strip()) == (0, b"False")
        finally:
            process.kill()
