import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from viewsmith.files.calibrations import read_calibration
from viewsmith.files.captures import read_capture, read_poses
from viewsmith.files.pictures import read_picture

NAMES = os.environ.get("VIEWSMITH_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in VIEWSMITH_CHROMIUM")


@pytest.fixture(scope="module")
def tab():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        page = browser.new_page(viewport={"width": 900, "height": 640}, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MS)
        yield page


@pytest.fixture
def visit(tab):
    """Open a viewer, and afterwards assert that its scripts neither failed nor asked anyone else."""
    faults = []

    def go(viewer):
        tab.on("pageerror", lambda error: faults.append(error))
        tab.goto(viewer.url)
        tab.on("request", lambda request: requested.append(request.url))
        homes.append(viewer.url)
        return tab

    requested, homes = [], ["data:"]
    yield go
    assert not faults
    assert all(url.startswith(tuple(homes)) for url in requested)


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def test_flying_through_a_capture(visit, room, tmp_path):
    page = visit(room.viewer)
    quality = page.locator("#quality")
    expect(quality).to_have_text("Sharp")
    expect(page.locator("h1")).to_have_text(room.folder.name)
    expect(page.locator("#views li").first).to_have_text(room.names[0].removesuffix(".png"))

    page.click("#add-stop")
    drag(page, (250, 300), (350, 300))
    page.click("#add-stop")
    page.keyboard.press("e")
    page.click("#add-stop")
    path = read_poses(downloaded(page, "#save-path", tmp_path), read_capture(room.folder))
    first, orbited, risen = (camera for _, camera in path[::50])
    assert np.allclose(first.world_from_camera, room.cameras[0].world_from_camera)
    assert np.cross(first.position, orbited.position) == pytest.approx([0, 0, -np.sin(0.3)])
    assert orbited.rotation[:, 2] == pytest.approx(-orbited.position)
    assert risen.position[:2] == pytest.approx(orbited.position[:2]) and risen.position[2] > 0

    page.click("#none")
    expect(page.locator("#reason")).to_contain_text("at least one")
    with page.expect_request(lambda request: request.url.endswith("/view") and request.post_data_json["using"] == [2]):
        page.check("#views li:nth-child(3) input")
    page.click("label:has([value=generated])")
    expect(page.locator("#legend")).to_contain_text("% generated")
    page.click("label:has([value=depth])")
    saved = downloaded(page, "#save-picture", tmp_path)
    assert (saved.name, read_picture(saved).shape) == ("view.depth.png", (64, 64, 3))

    page.select_option("#model", "gaqn-small")
    expect(page.locator("[value=depth]")).to_be_disabled()
    drag(page, (250, 200), (250, 400))
    expect(page.locator("#reason")).to_contain_text("a camera lies outside it")
    page.click("#retreat")
    expect(quality).to_have_text("Sharp")


def test_measuring_a_road(visit, road, tmp_path):
    page = visit(road.viewer)
    expect(page.locator("#top-facts")).to_have_text("flat")
    expect(page.locator("h1")).to_have_text(road.clip.name)
    page.fill("#time", "0.7")
    expect(page.locator("#now")).to_have_text("0.70 s")
    page.click("#play")
    expect(page.locator("#now")).to_have_text("1.00 s")

    box, length = page.locator("#top img").bounding_box(), page.locator("#lengths strong")
    near, far, farther = ((box["x"] + box["width"] / 2, box["y"] + box["height"] * (36 - m) / 32) for m in (10, 20, 30))
    page.mouse.click(*near)
    page.mouse.click(*far)
    expect(length).to_have_text(re.compile(r"^(9\.9|10\.0)"))
    expect(page.locator("#source circle")).to_have_count(2)
    drag(page, far, farther)
    expect(length).to_have_text(re.compile(r"^(19\.9|20\.0)"))

    picture = page.locator("#source img")
    before = picture.get_attribute("src")
    page.fill("#pitch_deg [type=range]", "6")
    expect(picture).not_to_have_attribute("src", before)
    page.fill("#height_m [type=number]", "-1")
    expect(page.locator("#top .refusal")).to_contain_text("above zero")
    page.fill("#height_m [type=number]", "2.5")
    mount = read_calibration(downloaded(page, "#save-camera", tmp_path)).mount
    assert (mount.height_m, mount.pitch_deg) == (2.5, 6)
    page.click("#reset")
    expect(page.locator("#pitch_deg small")).to_have_text("given")
