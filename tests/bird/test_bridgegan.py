import math
from dataclasses import replace

import plain_bridgegan
import pytest
import torch
from torch import nn

from viewsmith.bird.bridgegan import recipe as module
from viewsmith.bird.bridgegan.networks import BridgeGAN, BridgeSettings, Code, Decoded
from viewsmith.bird.bridgegan.recipe import BridgeRecipe, layer_loss
from viewsmith.bird.presets import bridgegan, bridgegan_small
from viewsmith.nn.pretrained import resnet_features
from viewsmith.training.recipe import Progress

# Constant pictures in [-1, 1], and networks that only add a number, make every term a sum to do on paper.
X, Y, Z = 0.2, -0.4, 0.6
ENCODERS = {"homography": 0.01, "bird": 0.02, "frontal": 0.04}
DECODERS = {"homography": 0.1, "bird": 0.2, "frontal": -0.3}
G, F, G_BACK, F_BACK = 0.41, 0.84, -0.28, -0.68  # X to Y, Z to Y, Y to X, Y to Z


def softplus(value):
    return math.log1p(math.exp(value))


@pytest.fixture
def losses(monkeypatch):
    def step(**changes):
        monkeypatch.setattr(module, "resnet_features", lambda _: lambda images: (images, 3 * images))
        preset = replace(bridgegan(), network=BridgeSettings(width=2), discriminator_width=1)
        network = replace(preset.network, sources=changes.pop("sources", preset.network.sources))
        recipe, encoded = BridgeRecipe(replace(preset, network=network, **changes)), []

        def encode(picture, domain):
            encoded.append((domain, round(picture.mean().item(), 4)))
            return Code(picture + ENCODERS[domain], [], picture)

        recipe.model.encode = encode
        recipe.model.decode = lambda code, domain: Decoded(code.shared + DECODERS[domain])
        recipe.discriminators = nn.ModuleDict({domain: nn.Identity() for domain in recipe.discriminators})
        batch = {
            name: torch.full((2, 3, 4, 4), value / 2 + 0.5) for name, value in zip(ENCODERS, (X, Y, Z), strict=True)
        }
        updates = list(recipe.updates(batch, Progress(0, 0)))
        assert [update.optimiser for update in updates] == ["discriminators", "generators"]
        assert len(encoded) == len(set(encoded)), "each view is encoded once"
        return {name: value.item() for update in updates for name, value in update.losses.items()}

    return step


def test_each_loss_term_has_the_value_worked_out_by_hand(losses):
    assert losses() == pytest.approx(
        {
            "discriminator": sum(map(softplus, (-Y, -Y, -X, -Z, G, F, G_BACK, F_BACK))),
            "adversarial": sum(map(softplus, (-G, -F, -G_BACK, -F_BACK))),
            "pixel": 10 * (0.81 + 1.24 + 0.48 + 1.28),
            "identity": 10 * (0.11 + 0.22 + 0.26),
            "cycle": 10 * (2 * 0.33 + 2 * 0.04),
            "feature": (1 + 9) * (0.095**2 + 0.12**2),
        },
        rel=1e-5,
    )


def test_the_losses_equal_the_equations_written_plainly():
    recipe = BridgeRecipe(replace(bridgegan(), network=BridgeSettings(width=2), discriminator_width=1)).eval()
    batch = {domain: torch.rand(2, 3, 32, 32) for domain in ENCODERS}
    ours = [sum(update.losses.values()).item() for update in recipe.updates(batch, Progress(0, 0))]
    real, networks = {domain: 2 * view - 1 for domain, view in batch.items()}, (recipe.model, recipe.discriminators)
    plain = [
        plain_bridgegan.discriminator_loss(*networks, real).item(),
        plain_bridgegan.generator_loss(*networks, resnet_features(torch.device("cpu")), real).item(),
    ]
    assert ours == pytest.approx(plain, rel=1e-5)


def test_the_feature_loss_can_take_the_true_bird_view(losses):
    assert losses(feature_target="bird")["feature"] == pytest.approx(10 * (0.405**2 + 0.62**2))


def test_without_the_frontal_domain_its_terms_are_gone(losses):
    found = losses(sources=("homography",))
    assert (found["pixel"], found["cycle"]) == pytest.approx((10 * (0.81 + 0.48), 10 * 2 * 0.33))


def test_side_terms_count_for_their_share_of_the_batch(losses):
    assert losses(side_every=8, batch_size=2)["pixel"] == pytest.approx(10 * (0.81 + (1.24 + 0.48 + 1.28) / 2))


def test_the_layer_loss_teaches_vehicles_only_where_some_are_marked():
    zeros = torch.zeros(1, 1, 4, 4)
    layers, truth = (zeros, zeros, torch.zeros(1, 3, 4, 4)), torch.full((1, 3, 4, 4), 0.5)
    assert layer_loss(layers, truth, truth, zeros) == pytest.approx(math.log(2) / 4)
    assert layer_loss(layers, truth, truth, zeros + 1) == pytest.approx(math.log(2) * 1.75 + 1.5)


def test_the_full_size_has_the_papers_shapes():
    with torch.device("meta"):
        model = BridgeGAN(bridgegan().network)
        code = model.encode(torch.zeros(1, 3, 320, 192), "frontal")
        assert code.shared.shape == (1, 256, 80, 48)
        assert model.decode(code, "bird").picture.shape == (1, 3, 320, 192)
    assert sum(weight.shape == (256, 256, 3, 3) for weight in model.parameters()) == 2 * (9 + 3 + 9)


@pytest.mark.parametrize("network", [BridgeSettings(width=4), bridgegan_small().network])
def test_noise_is_for_training_only(network):
    model, picture = BridgeGAN(network), torch.rand(1, 3, 32, 32)
    assert not torch.equal(model(picture), model(picture))
    assert torch.equal(model.eval()(picture), model(picture))


def test_the_loss_network_gives_res2c_and_res5c():
    low, high = resnet_features(torch.device("cpu"))(torch.rand(1, 3, 64, 96))
    assert (low.shape, high.shape) == ((1, 256, 16, 24), (1, 2048, 2, 3))
