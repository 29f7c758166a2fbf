"""`lift`'s geometry, fed with the truth in place of the network's answers."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from viewsmith.bird.lift import data
from viewsmith.bird.lift.frames import Surface
from viewsmith.bird.lift.obstacles import lift_obstacles
from viewsmith.bird.lift.painting import hidden_ground
from viewsmith.bird.lift.reader import Leveller
from viewsmith.bird.lift.retoucher import Retoucher
from viewsmith.bird.lift.tracking import Tracker
from viewsmith.bird.lift.vehicles import Cells, Sighting, find_vehicles
from viewsmith.geometry import Footprint, GroundGrid, Lens, Mount, RoadCamera
from viewsmith.geometry.lens import pixel_centres
from viewsmith.scenes.seeds import stream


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
    vehicle, red = (kinds >= Surface.VEHICLE) * 1.0, np.broadcast_to([100, 0, 0], (*kinds.shape, 3))
    found = find_vehicles(
        Cells(mirror * angles[..., 0], vehicle + 99, vehicle, vehicle, red, votes, np.full(kinds.shape, -3))
    )
    assert len(found) >= 2
    for sighting in found:
        box, truth = sighting.footprint, street["vehicles"][:-1] * (mirror, 1, mirror, 1, 1, 1)
        match = truth[np.hypot(truth[:, 0] - box.right_m, truth[:, 1] - box.ahead_m).argmin()]
        assert (box.right_m, box.ahead_m, box.length_m, box.width_m) == pytest.approx(match[[0, 1, 3, 4]], abs=0.05)
        assert np.cos(np.radians(box.heading_deg) - match[2]) > 0.999
        assert sighting.colour == pytest.approx((130, 0, 0))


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
    angles, grid = data.cell_angles(data.RENDERED), GroundGrid()
    ranges = 12 / np.cos(angles[..., 0])
    heights = 1.5 - angles[..., 1] * ranges
    upright = np.where(angles[..., 0] > 0, (heights > 0) & (heights < 1.5), heights > 3)
    colour = np.full((*ranges.shape, 3), 200)
    marked, colours = lift_obstacles(grid, 1.5, angles, upright, np.log(ranges), np.full(ranges.shape, -3), colour)
    assert marked[240, 100:180].all()
    assert abs(grid.centres()[marked][:, 1] - 12).max() < 0.8
    assert not marked[:, :88].any()
    assert colours[240, 120] == pytest.approx(200, abs=1)


def test_hidden_ground_carries_the_road_and_verge_ahead():
    flat, seen = np.full((320, 192, 3), 70, np.uint8), np.ones((320, 192), bool)
    flat[:, 120:] = 40, 160, 40
    truth, flat[:150], seen[:150] = flat.copy(), 255, False
    assert abs(hidden_ground(flat, seen).astype(int) - truth)[60:150, [60, 110, 130, 170]].max() < 12


def test_the_generator_touches_only_filled_ground():
    generator, sketch, layers = Retoucher(), torch.rand(1, 3, 37, 22), torch.randint(5, (1, 1, 37, 22))
    torch.nn.init.normal_(generator.head.weight)
    assert torch.equal((generator(sketch, sketch, layers) != sketch).any(dim=1, keepdim=True), layers == 2)


def sighting(ahead, score=1.0, heading=0.0):
    return Sighting(Footprint(1, ahead, 4, 2, heading), 1.5, np.zeros(3), score)


def test_a_followed_vehicle_outlasts_gaps_and_noise_and_a_blip_never_shows():
    tracker, rng, errors = Tracker(), np.random.default_rng(0), []
    for frame in range(60):
        seen = sighting(30 - 0.2 * frame + rng.normal(0, 0.5), 0.4 if frame % 3 else 1, 180 * (frame % 5 == 4))
        blip = replace(seen, footprint=replace(seen.footprint, right_m=-5), score=1)
        [shown] = tracker.update([seen] * (frame % 10 < 8) + [blip] * (frame % 10 == 5))
        errors.append(shown.footprint.ahead_m - 30 + 0.2 * frame)
        assert abs(shown.footprint.heading_deg) < 1
    assert np.sqrt(np.mean(np.square(errors[10:]))) < 0.35
    assert [len(tracker.update([])) for _ in range(4)] == [1, 1, 0, 0]


def test_a_vehicle_stands_no_further_than_its_lowest_pixels_allow():
    ones, votes = np.ones((8, 8)), np.zeros((8, 8, 9))
    votes[..., [0, 2, 4]] = np.log(20), 1, 1
    for ground_range, ahead in (30, 20), (15, 15 - 0.5 + 2.2):
        [found] = find_vehicles(Cells(0 * ones, ground_range * ones, ones, ones, votes[..., :3], votes, -3 * ones))
        assert found.footprint.ahead_m == pytest.approx(ahead)
