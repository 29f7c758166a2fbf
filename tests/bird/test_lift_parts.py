"""`lift`'s geometry, fed with the truth in place of the network's answers."""

import cv2
import numpy as np
import pytest
import torch

from viewsmith.bird.lift import data
from viewsmith.bird.lift.feet import foot_clues
from viewsmith.bird.lift.filling import hidden_ground
from viewsmith.bird.lift.frames import Surface
from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.lines import ground_lines, meeting_point
from viewsmith.bird.lift.nodding import Nodding
from viewsmith.bird.lift.obstacles import find_obstacles
from viewsmith.bird.lift.painting import paint_vehicles
from viewsmith.bird.lift.reader import Leveller
from viewsmith.bird.lift.retoucher import MOST_ON_VEHICLES, Retoucher
from viewsmith.bird.lift.tracking import Memory
from viewsmith.bird.lift.vehicles import Box, Cells, explained, find_vehicles, overlaps
from viewsmith.bird.views import GroundWarp
from viewsmith.demo import drive
from viewsmith.geometry import Footprint, GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.scenes.caster import render
from viewsmith.scenes.seeds import stream
from viewsmith.scenes.solids import turn
from viewsmith.scenes.streets import make_street

GRID = GroundGrid()
LAYOUT = Layout(GroundWarp(RoadCamera(Lens.from_fov(800, 450, 90), Mount(1.5)), GRID))


def floats(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


def box(ahead, right=1.0, score=1.0, heading=0.0):
    return [right, ahead, 4, 2, heading, 1.5, 1, 0, 0, score]


@pytest.mark.parametrize("lens", [Lens.from_fov(800, 450, 65), Lens.from_fov(800, 600, 170, "fisheye")])
def test_any_camera_comes_out_level(lens):
    ground = RoadCamera(lens, Mount(1, 7, -9)).picture_to_ground(pixel_centres(lens.width, lens.height))
    leveller = Leveller(lens, 7, -9)
    below, valid = leveller.warp(np.isfinite(ground[..., 0]).astype(np.float32)), leveller.warp.valid
    assert not below[:62].any()
    assert below[66:][valid[66:]].min() > 0.99
    assert valid[64].mean() > 0.9


@pytest.mark.parametrize("mirror", [1, -1])
def test_true_votes_give_the_true_vehicles(mirror):
    street = data.street_panorama("test", 5)
    kinds, angles = street["kinds"][2::4, 2::4], data.cell_angles(data.RENDERED)
    votes = data._votes(street["vehicles"], kinds, angles[..., 0], mirror)["votes"]
    vehicle, red = floats(kinds >= Surface.VEHICLE), floats([0.5, 0, 0])[:, None, None].expand(3, *kinds.shape)
    bearing, doubt = floats(mirror * angles[..., 0]), torch.full(kinds.shape, -3.0)
    cells = Cells(bearing, vehicle, vehicle, red, floats(votes).permute(2, 0, 1), doubt)
    boxes, truth = find_vehicles(cells), street["vehicles"][:-1] * (mirror, 1, mirror, 1, 1, 1)
    found = boxes[boxes[:, Box.SCORE] > 0].numpy()
    assert len(found) >= 2
    assert explained(cells, boxes)[vehicle > 0].float().mean() > 0.9
    for one in found:
        match = truth[np.linalg.norm(truth[:, :2] - one[:2], axis=1).argmin()]
        assert one[: Box.HEADING] == pytest.approx(match[[0, 1, 3, 4]], abs=0.05)
        assert np.cos(np.radians(one[Box.HEADING]) - match[2]) > 0.999
        assert one[Box.RED : Box.SCORE] == pytest.approx((0.6, 0, 0))


def test_a_vehicle_is_painted_on_its_footprint_with_its_nose_first():
    sprites = torch.zeros(6, 7, 40, 20)
    sprites[:, 3:6, :20], sprites[:, 6] = 1, 1  # only the front half takes paint
    layer, close = paint_vehicles(LAYOUT, sprites, floats([box(20, 3, heading=30), box(10, score=0), box(90)]))
    outline = (GRID.to_pixels(Footprint(3, 20, 4, 2, 30).corners()) - 0.5) * 16
    true = cv2.fillConvexPoly(np.zeros((320, 192), np.uint8), outline.round().astype(np.int32), 1, shift=4) > 0
    covered = layer[3].numpy() > 0.5
    assert (covered & true).sum() / (covered | true).sum() > 0.9
    assert GRID.centres()[layer[0] > 0.5].mean(axis=0) == pytest.approx((2.5, 20.87), abs=0.06)
    assert close.sum() * 0.01 == pytest.approx(5.6 * 3.6, rel=0.03)


def test_overlap_is_the_share_of_the_smaller_vehicle():
    shares = overlaps(floats([box(10), box(12.4), box(10, heading=90), box(10, right=4)]))
    assert shares[0].tolist() == pytest.approx([1, 0.4, 0.6, 0], abs=0.11)


def test_a_frames_horizon_lies_where_its_camera_label_says():
    kinds = np.zeros((256, 640), np.uint8)
    kinds[96:] = Surface.GROUND
    street = data.street_panorama("test", 0) | {"kinds": kinds}
    checked = 0
    for number in range(12):
        frame = data.training_frame(stream("test", number), street)
        (pitch, roll, *_), surfaces = frame["camera"], frame["surfaces"][::2, ::2]
        for column in 25, 70:
            edges = np.flatnonzero((surfaces[:-1, column] == Surface.SKY) & (surfaces[1:, column] == Surface.GROUND))
            for bearing, drop in frame["angles"][edges, column]:
                assert np.degrees(drop) == pytest.approx(-pitch * np.cos(bearing) - roll * np.sin(bearing), abs=0.8)
                checked += 1
    assert checked > 15


def test_a_wall_lands_on_the_grid_and_a_canopy_does_not():
    ranges = (12 / LAYOUT.bearings.cos()).expand(len(LAYOUT.drops), -1)
    heights = 1.5 - LAYOUT.drops * ranges
    standing = torch.where(LAYOUT.bearings > 0, (heights > 0) & (heights < 1.5), heights > 3).float()
    logs, colour = torch.stack([ranges.log(), torch.full_like(ranges, -4)]), torch.full((3, *ranges.shape), 0.8)
    found = find_obstacles(LAYOUT, torch.zeros(2, *LAYOUT.in_frame.shape), standing, logs, colour)
    marked = found[0].numpy() > 1
    assert marked[240, 100:180].all()
    assert abs(GRID.centres()[marked][:, 1] - 12).max() < 1
    assert not marked[:, :88].any()
    assert found[1:, 240, 120].tolist() == pytest.approx([0.8] * 3, abs=0.01)


def test_a_thing_of_unknown_range_is_marked_where_it_meets_the_ground():
    cells = torch.zeros(len(LAYOUT.drops), len(LAYOUT.bearings))
    upright = (LAYOUT.drops < 1.5 / 10).expand_as(cells).repeat_interleave(2, 0).repeat_interleave(2, 1).float()
    surfaces = torch.stack([1 - upright, upright])
    marked = find_obstacles(LAYOUT, surfaces, cells, cells.expand(2, -1, -1), cells.expand(3, -1, -1))[0].numpy() > 1
    assert marked[:, 60:130].any(axis=0).all()
    assert abs(np.linalg.norm(GRID.centres()[marked], axis=1) - 10.3).max() < 0.6


def test_hidden_ground_carries_the_road_and_verge_ahead():
    flat, seen = torch.full((3, 320, 192), 0.3), torch.ones(320, 192, dtype=torch.bool)
    flat[..., 120:] = floats([0.15, 0.6, 0.15])[:, None, None]
    truth, flat[:, :150], seen[:150] = flat.clone(), 1, False
    assert (hidden_ground(flat, seen) - truth)[:, 60:150, [60, 110, 130, 170]].abs().max() < 0.05


@pytest.mark.parametrize("side", [-1, 1])
def test_hidden_ground_follows_a_bend(side):
    rows, columns = torch.arange(320)[:, None], torch.arange(192)
    truth = (0.2 + 0.6 * ((abs(columns - 96 - side * (320 - rows) ** 2 / 1800) - 30) / 2).sigmoid()).expand(3, -1, -1)
    seen = (rows >= 120).expand(-1, 192)
    assert (hidden_ground(truth * seen, seen) - truth)[:, 60:120].abs().mean() < 0.03


@pytest.mark.parametrize("paints_vehicles", [False, True])
def test_the_generator_repaints_filled_ground_and_cannot_erase_anything(paints_vehicles):
    generator, sketch, layers = Retoucher(paints_vehicles), torch.rand(1, 3, 37, 22), torch.randint(5, (1, 1, 37, 22))
    torch.nn.init.normal_(generator.head.weight, std=5)
    change = (generator(sketch, sketch, layers) - sketch).abs().amax(dim=1, keepdim=True)
    assert torch.equal(change > 0, (layers == 2) | ((layers == 3) & paints_vehicles))
    assert change[layers == 3].max() < MOST_ON_VEHICLES + 1e-6 < change.max()


def test_a_followed_vehicle_outlasts_gaps_and_noise_and_a_blip_never_shows():
    memory, rng, errors = Memory(), np.random.default_rng(0), []
    for frame in range(60):
        ahead = 30 - 0.2 * frame + rng.normal(0, 0.5)
        seen = box(ahead, score=(0.4 if frame % 3 else 1) * (frame % 10 < 8), heading=180 * (frame % 5 == 4))
        [shown] = memory.vehicles(floats([seen, box(ahead, -5, frame % 10 == 5)])).numpy()
        errors.append(shown[Box.AHEAD] - 30 + 0.2 * frame)
        assert abs(shown[Box.HEADING]) < 1
    assert np.sqrt(np.mean(np.square(errors[10:]))) < 0.35
    assert [len(memory.vehicles(floats([box(9, score=0)]))) for _ in range(4)] == [1, 1, 0, 0]


@pytest.mark.parametrize("painted", [True, False])
def test_lane_lines_correct_the_pitch_and_yaw_and_a_bare_road_changes_nothing(painted):
    true = RoadCamera(Lens.from_fov(800, 450, 65), Mount(1.5, 3.8, 0, 2))
    picture, believed = np.full((450, 800, 3), 70, np.uint8), true.with_mount(pitch_deg=3, yaw_deg=0)
    for right in (-5.2, -1.7, 1.8)[: 3 * painted]:
        outline = true.ground_to_picture([(right, 4), (right + 0.15, 4), (right + 0.15, 22), (right, 22)])[0]
        cv2.fillConvexPoly(picture, ((outline - 0.5) * 16).astype(np.int32), (230,) * 3, cv2.LINE_AA, 4)
    lines = ground_lines(picture, believed, LAYOUT.leveller.panorama, np.ones(LAYOUT.in_frame.shape, np.float32))
    assert meeting_point(lines, 0, (0.5, 2)) == pytest.approx((0.8, 2) if painted else (0, 0), abs=0.15)


def test_a_driving_cameras_nodding_is_followed():
    street, nods = make_street("test", 3, clear_lane_m=10), 0.5 * np.sin(np.arange(14) * 0.9)
    cameras = drive(street, len(nods), 0.6)
    nodding, found = Nodding(RoadCamera(cameras[0].lens, Mount(1.5, 4))), []
    for camera, nod in zip(cameras, nods, strict=True):
        camera.world_from_camera[:3, :3] = camera.rotation @ turn(0, -np.radians(nod))
        found.append(nodding(render(street.scene, camera).picture))
    assert found == pytest.approx(nods, abs=0.12)


def test_a_foot_says_how_far_off_a_vehicles_range_is():
    logits, drops = torch.zeros(1, len(Surface), 48, 32), (torch.arange(24)[:, None] + 0.5) * 4 / 320
    logits[:, Surface.GROUND], logits[:, Surface.VEHICLE, 4:16, 8:24] = 20, 40  # its foot is 32 pixels down, at 15 m
    for metres in 15, 13.5:
        ranges = torch.full((1, 1, 24, 16), np.log(metres))
        lowest, _, count = foot_clues(logits, ranges, drops[None, None], torch.zeros(1, 1, 1, 1))[0]
        assert lowest[2, 4] / 14 == pytest.approx(np.log(15 / metres), abs=0.01)
        assert count[2, 4] > 0.5 > count[5:].max()
