import numpy as np
import pytest

from viewsmith.evaluation.comparison.cases import hard_cases
from viewsmith.evaluation.pages.charts import round_ticks
from viewsmith.evaluation.scores import bootstrap
from viewsmith.evaluation.vehicles.counting import Counts, count_vehicles
from viewsmith.geometry import GroundGrid

GRID = GroundGrid(resolution_m=0.2)
RIGHT, AHEAD = np.moveaxis(GRID.centres(), -1, 0)
EVERYWHERE = np.ones_like(RIGHT, bool)


def cars(*places):
    mask = ~EVERYWHERE
    for right, ahead in places:
        mask |= (abs(RIGHT - right) < 0.9) & (abs(AHEAD - ahead) < 2.2)
    return mask


def test_a_bootstrap_interval_is_that_of_the_standard_error():
    values = np.random.default_rng(1).normal(3, 2, 400)
    found, reach = bootstrap(values), 1.96 * values.std() / 20
    assert (found["low"], found["high"]) == pytest.approx((values.mean() - reach, values.mean() + reach), abs=0.02)
    assert bootstrap([5]) == {"mean": 5, "low": None, "high": None}


def test_a_misplaced_vehicle_is_found_and_one_from_nowhere_is_invented():
    speck = (abs(RIGHT - 8) < 0.3) & (abs(AHEAD - 8) < 0.3)
    marked = cars((0.5, 12), (-6, 30)) | speck
    assert count_vehicles(marked, cars((0, 10), (5, 25)), EVERYWHERE, GRID) == Counts(vehicles=2, found=1, invented=1)
    assert count_vehicles(marked, cars(), EVERYWHERE, GRID) == Counts(vehicles=0, found=0, invented=2)
    assert count_vehicles(cars(), cars((0, 10)), EVERYWHERE, GRID) == Counts(vehicles=1, found=0, invented=0)


def test_nothing_outside_the_view_counts():
    assert count_vehicles(cars((-6, 30)), cars((-6, 10)), RIGHT > 0, GRID) == Counts(0, 0, 0)


def test_each_hard_case_gets_its_streets_and_an_example_of_its_own():
    queue = cars((0, 8), (0, 15), (0, 22), (0, 29))
    found = hard_cases([queue, cars((4, 8)), cars(), np.roll(queue, 20, axis=1)], [0, -1 / 60, 1 / 500, 0], GRID)
    assert found == {"A car right ahead": [0], "A curve": [1], "Many cars": [3, 0], "No cars": [2]}
    assert hard_cases([], [], GRID) == {}


@pytest.mark.parametrize("values", [[0.503, 0.564], [0], [7, 7], [-3, 120_000], [1, 6]])
def test_a_few_ticks_span_the_values(values):
    ticks = round_ticks(values)
    assert 2 <= len(ticks) <= 9
    assert ticks[0] <= min(values) <= max(values) <= ticks[-1]
