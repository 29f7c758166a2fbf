import math
from dataclasses import replace

import pytest
import torch
from torch import nn

from viewsmith.bird.baselines.networks import Baseline
from viewsmith.bird.baselines.recipes import History
from viewsmith.bird.bridgegan.networks import Code, Decoded
from viewsmith.bird.presets import PRESETS
from viewsmith.errors import InputError
from viewsmith.geometry import GroundGrid
from viewsmith.nn.adversarial import pix2pix_discriminator
from viewsmith.training.recipe import Progress
from viewsmith.training.run import flat_settings

METHODS = "pix2pix", "cyclegan", "discogan", "cogan"
GRID = GroundGrid(4, 20, 8, 0.5)
# As for BridgeGAN: constant pictures, and networks that only add a number.
X, Y = 0.2, -0.4
ENCODERS, DECODERS = {"homography": 0.01, "bird": 0.02}, {"homography": 0.1, "bird": 0.2}
G, BACK = 0.41, -0.28  # X to Y, and Y to X


def softplus(*values):
    return sum(math.log1p(math.exp(value)) for value in values)


def tiny(name):
    preset = PRESETS[name]
    return replace(preset, network=replace(preset.network, grid=GRID, width=2, halvings=3), discriminator_width=2)


TWO_WAY = {
    "discriminator": softplus(-Y, -X, G, BACK),
    "adversarial": softplus(-G, -BACK),
    "pixel": 10 * (0.81 + 0.48),
}
BY_HAND = {
    # Its discriminator's score here is the mean of the source and the picture.
    "pix2pix": {
        "discriminator": softplus(-(X + Y) / 2, (X + G) / 2),
        "adversarial": softplus(-(X + G) / 2),
        "pixel": 100 * 0.81,
    },
    "cyclegan": {
        "discriminator": (Y - 1) ** 2 + (X - 1) ** 2 + G**2 + BACK**2,
        "adversarial": (G - 1) ** 2 + (BACK - 1) ** 2,
        "pixel": TWO_WAY["pixel"],
        "cycle": 10 * 2 * 0.33,
    },
    "discogan": TWO_WAY | {"cycle": 2 * 0.33**2},
    "cogan": TWO_WAY | {"identity": 10 * (0.11 + 0.22), "kl": 0.01 * (0.21**2 + 0.38**2)},
}


@pytest.mark.parametrize("name", METHODS)
def test_each_baseline_has_its_own_terms_with_values_worked_out_by_hand(name):
    recipe = tiny(name).recipe()
    recipe.model.encode = lambda picture, domain: Code(picture + ENCODERS[domain], [], picture)
    recipe.model.decode = lambda code, domain: Decoded(code.shared + DECODERS[domain])
    recipe.discriminators = nn.ModuleDict({domain: nn.AdaptiveAvgPool3d(1) for domain in recipe.discriminators})
    batch = {domain: torch.full((2, 3, 32, 32), value / 2 + 0.5) for domain, value in (("homography", X), ("bird", Y))}
    updates = recipe.updates(batch, Progress(0, 0))
    found = {term: value.item() for update in updates for term, value in update.losses.items()}
    assert found == pytest.approx(BY_HAND[name], rel=1e-4)


@pytest.mark.parametrize("name", ["cyclegan", "discogan", "cogan", "cyclegan-small", "cogan-small"])
def test_only_cogan_shares_weights_between_its_directions(name):
    recipe = tiny(name).recipe()

    def used(start, end):
        recipe.zero_grad()
        picture = recipe.model.decode(recipe.model.encode(torch.rand(2, 3, 32, 32), start), end).picture
        recipe.discriminators[end](picture).sum().backward()
        return {path for path, weight in recipe.named_parameters() if weight.grad is not None}

    both = {
        path.split(".")[path.startswith("model")] for path in used("homography", "bird") & used("bird", "homography")
    }
    assert both == ({"shared", "coupled", "discriminators"} if name.startswith("cogan") else set())


@pytest.mark.parametrize(("name", "millions"), [("pix2pix", 54.4), ("cyclegan", 2 * 11.4)])
def test_the_full_sizes_have_the_papers_weights_and_keep_the_grids_shape(name, millions):
    with torch.device("meta"):
        model = Baseline(PRESETS[name].network)
        assert model(torch.zeros(1, 3, 320, 192)).shape == (1, 3, 320, 192)
    assert sum(weight.numel() for weight in model.parameters()) / 1e6 == pytest.approx(millions, rel=0.005)


def test_a_pix2pix_score_sees_70_pixels():
    convolutions = [layer for layer in pix2pix_discriminator(1, 3).modules() if isinstance(layer, nn.Conv2d)]
    span = 1
    for layer in reversed(convolutions):
        span = (span - 1) * layer.stride[0] + layer.kernel_size[0]
    assert span == 70


def test_the_history_gives_back_earlier_fakes_about_half_of_the_time():
    torch.manual_seed(0)
    history = History(5, GRID)
    shown = [history(torch.full((1, 3, 32, 32), float(step))).mean().item() for step in range(205)]
    assert shown[:5] == [0, 1, 2, 3, 4]
    assert all(value <= step for step, value in enumerate(shown))
    assert 75 < sum(value < step for step, value in enumerate(shown)) < 125


def changes(name, base):
    own = flat_settings(PRESETS[name])
    return {key for key, value in flat_settings(PRESETS[base]).items() if own[key] != value}


@pytest.mark.parametrize("name", METHODS)
def test_a_small_baseline_has_every_shortcut_of_small_bridgegan(name):
    terms = {"weights.identity", "weights.cycle", "weights.feature", "network.shared_noise", "network.decoder_noise"}
    assert changes(f"{name}-small", "bridgegan-small") - terms - {"weights.adversarial"} == {"network.sources"}
    assert PRESETS[f"{name}-small"].weights.adversarial == {"cyclegan": 0.08, "discogan": 0.005}.get(name, 0.02)


@pytest.mark.parametrize(
    ("ablation", "setting"),
    [("frontal", "network.sources"), ("homography", "network.sources")]
    + [(term, f"weights.{term}") for term in ("cycle", "feature")],
)
def test_an_ablation_changes_one_thing(ablation, setting):
    assert changes(f"bridgegan-no-{ablation}-small", "bridgegan-small") == {setting}
    needs_frontal = {"weights.feature"} if ablation == "frontal" else set()
    assert changes(f"bridgegan-no-{ablation}", "bridgegan") == {setting} | needs_frontal


def test_settings_that_a_baseline_cannot_have_are_refused():
    preset = tiny("pix2pix")
    for words, wrong in {
        "no cycle": replace(preset, weights=replace(preset.weights, cycle=1)),
        "network.halvings=8": replace(preset, network=replace(preset.network, halvings=8)),
        "discriminator_halvings=4": replace(preset, discriminator_halvings=4),
    }.items():
        with pytest.raises(InputError, match=words):
            wrong.recipe()
