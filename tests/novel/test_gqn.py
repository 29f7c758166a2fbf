import math
from dataclasses import replace

import numpy as np
import plain_gqn
import pytest
import torch

from viewsmith.nn.adversarial import judged_fake, judged_real
from viewsmith.novel.data import RoomScenes, ViewBatches
from viewsmith.novel.gqn.discriminator import Discriminator
from viewsmith.novel.gqn.network import GQN, GQNNetwork, GQNSettings
from viewsmith.novel.gqn.recipe import GQNRecipe, negative_log_likelihood
from viewsmith.novel.gqn.volume import camera_axes
from viewsmith.novel.gqn.world import pose_vectors
from viewsmith.novel.presets import gaqn, gaqn_small, gqn
from viewsmith.training.recipe import Progress

TINY = GQNNetwork(encoder_width=16, steps=3, hidden=8)


@pytest.fixture(scope="module")
def scenes():
    return RoomScenes("ring", "train")


def build(scenes, network, count=2, queries=1):
    torch.manual_seed(0)
    return GQN(GQNSettings(network=network, world=scenes.world)), ViewBatches(scenes, 0, 2, 2, queries).batch(
        0, range(count)
    )


def assert_close(got, wanted):
    assert (got - wanted).norm() <= 1e-3 * wanted.norm()


@pytest.mark.parametrize(
    ("network", "count", "queries"),
    [
        (TINY, 2, 1),
        (replace(TINY, shared_cores=True), 2, 3),
        (replace(TINY, encoder="pool"), 2, 2),
        (replace(TINY, encoder="pyramid", kernel=3), 2, 1),
        (gaqn().network, 1, 1),
    ],
)
def test_the_rearranged_form_has_the_plain_forms_outputs_and_gradients(scenes, network, count, queries):
    model, batch = build(scenes, network, count, queries)
    targets, poses = batch["targets"].flatten(0, 1), batch["queries"].flatten(0, 1)
    noise = torch.randn(model.decoder.noise_shape(len(targets)))
    fast = model.represent(batch["pictures"], batch["poses"])
    plain = plain_gqn.represent(model, batch["pictures"], batch["poses"]).repeat_interleave(queries, dim=0)
    for more in (), (noise,), (noise, targets):
        got, wanted = model.draw(fast, batch["queries"], *more)[0], plain_gqn.draw(model, plain, poses, *more)
        assert_close(got.pictures, wanted[0])
        assert_close(got.kl, wanted[1])
    losses = (plain_gqn.negative_elbo(*drawing, targets, 0.7) for drawing in (got, wanted))
    gradients = (torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True) for loss in losses)
    for got_gradient, wanted_gradient in zip(*gradients, strict=True):
        assert_close(got_gradient, wanted_gradient)


def test_gaqns_losses_are_the_papers_and_reach_only_whom_they_should(scenes):
    model, batch = build(scenes, TINY)
    recipe = GQNRecipe(replace(gaqn(), adversary=replace(gaqn().adversary, width=4)), model)
    recipe.mean_over_ranks = lambda values: values
    torch.manual_seed(1)
    updates = {update.optimiser: update.losses for update in recipe.updates(batch, Progress(0, 1))}
    assert {name: list(losses) for name, losses in updates.items()} == {
        "discriminator": ["discriminator"],
        "encoder": ["nll", "kl"],
        "decoder": ["nll", "kl", "adversarial", "feature_matching"],
    }
    for name, optimiser in recipe.optimisers().items():
        owner = recipe.discriminator if name == "discriminator" else getattr(model, name)
        assert set(optimiser.param_groups[0]["params"]) == set(owner.parameters())
        assert optimiser.defaults["lr"] == (4e-4 if name == "discriminator" else 1e-4)

    torch.manual_seed(1)
    noise, target = torch.randn(model.decoder.noise_shape(2)), batch["targets"][:, 0]
    scene = plain_gqn.represent(model, batch["pictures"], batch["poses"])
    picture, kl = plain_gqn.draw(model, scene, batch["queries"][:, 0], noise, target)
    wanted = (
        plain_gqn.discriminator_loss(recipe.discriminator, picture, target),
        *plain_gqn.generator_losses(recipe.discriminator, picture, target),
        plain_gqn.negative_elbo(picture, kl, target, 0.7),
    )
    decoder = updates["decoder"]
    got = (
        updates["discriminator"]["discriminator"],
        decoder["adversarial"],
        decoder["feature_matching"],
        decoder["nll"] + decoder["kl"],
    )
    assert torch.stack(got).tolist() == pytest.approx(torch.stack(wanted).tolist(), rel=1e-4)


def test_known_loss_values():
    assert negative_log_likelihood(torch.tensor(0.0), 0.7, 12288) == pytest.approx(6909.1, abs=0.05)
    scores = torch.tensor([0.0, 3.0])
    assert (judged_real(scores, "least-squares"), judged_fake(scores, "least-squares")) == (2.5, 4.5)
    assert judged_real(scores[:1], "logistic") == pytest.approx(math.log(2))


def test_gqns_rate_falls_tenfold_over_1_6_million_steps(scenes):
    recipe = GQNRecipe(gqn(), build(scenes, TINY)[0])
    factors = [recipe.rate_factor(Progress(step, step / gqn().steps)) for step in (0, 800_000, 1_600_000, 1_900_000)]
    assert factors == pytest.approx([1, 0.55, 0.1, 0.1])


@pytest.mark.parametrize(
    ("preset", "length", "fallen_by"),
    [(gqn(), 2_000_000, 200_000), (gaqn_small(), 1000, 100), (gaqn_small(), 10**5, 200)],
)
def test_sigma_falls_over_a_tenth_of_a_run_and_a_small_models_within_200_steps(preset, length, fallen_by):
    steps = 0, fallen_by // 2, fallen_by, length
    assert [preset.sigma_at(Progress(step, step / length)) for step in steps] == pytest.approx([2, 1.35, 0.7, 0.7])


def test_the_discriminator_has_table_1s_shapes():
    judge, pictures = Discriminator(32), torch.zeros(1, 3, 64, 64)
    assert judge.features(pictures).shape == (1, 128, 8, 8)
    assert judge.late[:-1](judge.features(pictures)).shape == (1, 1024, 2, 2)
    assert judge(pictures).shape == (1, 1, 2, 2)


def test_a_query_is_never_among_its_context_and_every_count_of_views_comes_up(scenes):
    batches = [ViewBatches(scenes, 0, 1, 5, 2).batch(step, [step]) for step in range(25)]
    assert {batch["poses"].shape[1] for batch in batches} == {1, 2, 3, 4, 5}
    assert all(torch.cdist(batch["poses"], batch["queries"]).min() > 0 for batch in batches)


def test_seven_numbers_keep_an_upright_cameras_axes():
    poses = RoomScenes("free", "test").scene(0, 0).world_from_camera
    assert np.allclose(camera_axes(pose_vectors(poses)).mT, poses[:, :3, :3], atol=1e-6)
