"""GQN and GAQN at the paper's size (8 shared steps, tower, 4 views), against tests/plain_gqn.py in fp32."""

from dataclasses import replace

import plain_gqn
import torch
from precisions import DEVICE, batch_for, compare, compare_training, plain_copy, ratio_heading, trainer_for

from viewsmith.nn.device import fast_precision, uses_bf16
from viewsmith.novel.gqn.decoder import Painter
from viewsmith.novel.gqn.recipe import Adversary
from viewsmith.novel.presets import gaqn

SCENES, MANY = 8, 32
PRESET = replace(gaqn(), batch_size=SCENES, fewest_views=4, most_views=4)


def training(title, preset):
    trainer = trainer_for(preset)
    batch, model = batch_for(trainer), plain_copy(trainer.recipe.model)
    judge = trainer.recipe.discriminator and plain_copy(trainer.recipe.discriminator)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4)
    judge_optimiser = judge and torch.optim.Adam(judge.parameters(), 4e-4)

    def plain():
        target, noise = (
            batch["targets"][:, 0].contiguous(),
            torch.randn(model.decoder.noise_shape(SCENES), device=DEVICE),
        )
        scene = plain_gqn.represent(model, batch["pictures"], batch["poses"])
        picture, kl = plain_gqn.draw(model, scene, batch["queries"][:, 0], noise, target)
        optimiser.zero_grad()
        if judge:
            judge_optimiser.zero_grad()
            plain_gqn.discriminator_loss(judge, picture, target).backward()
            judge_optimiser.step()
            fooling = sum(plain_gqn.generator_losses(judge, picture, target))
            fooling.backward(inputs=list(model.decoder.parameters()), retain_graph=True)
        plain_gqn.negative_elbo(picture, kl, target, 0.7).backward()
        optimiser.step()

    compare_training(title, trainer, batch, plain)
    return trainer.average, batch


@torch.inference_mode()
def rendering(model, batch):
    reference, pictures, poses = plain_copy(model), batch["pictures"], batch["poses"]
    painters = {}

    def plain(scenes, queries):
        scene = plain_gqn.represent(reference, pictures[:scenes], poses[:scenes])
        for some in queries.flatten(0, 1).split(SCENES):
            plain_gqn.draw(reference, scene, some)

    def ours(scenes, queries):
        with fast_precision(DEVICE):
            if (precision := uses_bf16(DEVICE)) not in painters:  # a Scene also makes it once
                painters[precision] = Painter(model.decoder)
            scene = model.represent(pictures[:scenes], poses[:scenes])
            for some in queries.split(SCENES, dim=1):
                model.draw(scene, some, painter=painters[precision])

    one, many = batch["queries"], poses.flatten(0, 1)[None, :MANY]
    compare("GQN, one view of each scene", SCENES, lambda: plain(SCENES, one), lambda: ours(SCENES, one))
    compare(f"GQN, {MANY} views of one scene", MANY, lambda: plain(1, many), lambda: ours(1, many))


def main(_):
    ratio_heading()
    rendering(*training("GQN training, scenes", replace(PRESET, adversary=Adversary())))
    training("GAQN training, scenes", PRESET)
