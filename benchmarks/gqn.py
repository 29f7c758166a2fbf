"""GQN and GAQN at the paper's size (8 shared steps, tower, 4 views), against tests/plain_gqn.py in fp32."""

import copy
from dataclasses import replace
from pathlib import Path

import plain_gqn
import torch
from lightning_fabric import Fabric
from timing import compare

from viewsmith.cli.main import keep_freed_memory
from viewsmith.nn.device import fast_precision, uses_bf16
from viewsmith.novel.gqn.decoder import Painter
from viewsmith.novel.gqn.recipe import Adversary
from viewsmith.novel.presets import gaqn
from viewsmith.training.logs import LossLog
from viewsmith.training.loop import Trainer
from viewsmith.training.recipe import Progress
from viewsmith.training.run import Run

SCENES, MANY, CPU = 8, 32, torch.device("cpu")
PRESET = replace(gaqn(), batch_size=SCENES, fewest_views=4, most_views=4)


def plain_copy(network):
    return copy.deepcopy(network).to(memory_format=torch.contiguous_format)


def training(title, preset):
    trainer = Trainer(Run(title, preset, Path()), Fabric(accelerator="cpu"))
    batch, model = trainer.batches.batch(0, range(SCENES)), plain_copy(trainer.recipe.model)
    judge = trainer.recipe.discriminator and plain_copy(trainer.recipe.discriminator)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4)
    judge_optimiser = judge and torch.optim.Adam(judge.parameters(), 4e-4)

    def plain():
        target, noise = batch["targets"][:, 0].contiguous(), torch.randn(model.decoder.noise_shape(SCENES))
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

    compare(title, SCENES, "scenes", plain, lambda: trainer.step(batch, Progress(0, 0), LossLog(None, 0)), rounds=2)
    return trainer.average, batch


@torch.inference_mode()
def rendering(model, batch):
    reference, pictures, poses = plain_copy(model), batch["pictures"], batch["poses"]
    with fast_precision(CPU):
        painter = Painter(model.decoder)

    def plain(scenes, queries):
        scene = plain_gqn.represent(reference, pictures[:scenes], poses[:scenes])
        for some in queries.flatten(0, 1).split(SCENES):
            plain_gqn.draw(reference, scene, some)

    def ours(scenes, queries):
        with fast_precision(CPU):
            scene = model.represent(pictures[:scenes], poses[:scenes])
            for some in queries.split(SCENES, dim=1):
                model.draw(scene, some, painter=painter)

    one, many = batch["queries"], poses.flatten(0, 1)[None, :MANY]
    compare("One view of each scene", SCENES, "views", lambda: plain(SCENES, one), lambda: ours(SCENES, one))
    compare(f"{MANY} views of one scene", MANY, "views", lambda: plain(1, many), lambda: ours(1, many))


if __name__ == "__main__":
    keep_freed_memory()
    print(f"{torch.get_num_threads()} threads, {'bf16' if uses_bf16(CPU) else 'fp32'}")
    rendering(*training("GQN training", replace(PRESET, adversary=Adversary())))
    training("GAQN training", PRESET)
