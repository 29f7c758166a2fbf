import pytest

from viewsmith.cli.main import run


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "pairs"
    grid = "--ahead", "4", "20", "--side", "8", "--resolution", "0.5"
    assert run(["data", "streets", "-o", str(folder), "--train", "6", "--test", "2", "--size", "96", "48", *grid]) == 0
    return folder


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "rooms"
    assert run(["data", "rooms", "-o", str(folder), "--train", "4", "--test", "2", "--views", "5"]) == 0
    return folder


@pytest.fixture(scope="session")
def tiny(pairs, rooms):
    """Arguments of `train` for models that take milliseconds a step. More settings can follow them."""
    grid = "network.grid.far_m=20", "network.grid.side_m=8", "network.grid.resolution_m=0.5"
    gan = "network.width=4", "discriminator_width=2", "weights.feature=0", "batch_size=2"
    gqn = "network.encoder_width=16", "network.steps=2", "network.hidden=4", "most_views=2", "batch_size=2"
    return {
        "bridgegan": ["bridgegan", "--data", pairs, "--set", *grid, *gan],
        "gqn": ["gqn", "--data", rooms, "--set", *gqn, "short_run=true"],
        "gaqn": ["gaqn", "--data", rooms, "--set", *gqn, "adversary.width=2"],
    }
