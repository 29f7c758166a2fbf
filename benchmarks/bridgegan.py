"""BridgeGAN at the paper's size, against tests/plain_bridgegan.py in fp32."""

from dataclasses import replace

import plain_bridgegan
import torch
from precisions import DEVICE, batch_for, compare, compare_training, plain_copy, ratio_heading, trainer_for

from viewsmith import GroundGrid, Lens, Mount, RoadCamera
from viewsmith.bird.bridgegan.inference import Translator
from viewsmith.bird.presets import bridgegan
from viewsmith.bird.views import GroundWarp
from viewsmith.nn.pretrained import resnet_features
from viewsmith.scenes.caster import render
from viewsmith.scenes.streets import make_street


def training():
    trainer = trainer_for(replace(bridgegan(), batch_size=1))
    batch = batch_for(trainer)
    model, judges, resnet = map(
        plain_copy, (trainer.recipe.model, trainer.recipe.discriminators, resnet_features(DEVICE))
    )
    real = {domain: 2 * batch[domain].contiguous() - 1 for domain in model.settings.domains}
    losses = {
        torch.optim.Adam(judges.parameters(), 1e-4): lambda: plain_bridgegan.discriminator_loss(model, judges, real),
        torch.optim.Adam(model.parameters(), 1e-4): lambda: plain_bridgegan.generator_loss(model, judges, resnet, real),
    }

    def plain():
        for optimiser, loss in losses.items():
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()

    compare_training("BridgeGAN training, samples", trainer, batch, plain)
    return trainer.average


@torch.inference_mode()
def inference(model):
    """Ours also warps each frame and labels the result."""
    camera = RoadCamera(Lens.from_fov(640, 256, 70), Mount(1.5, 5))
    frames = [render(make_street("test", 0).scene, camera.posed).picture] * 4
    reference, view, warp = (
        plain_copy(model),
        torch.rand(1, 3, 320, 192, device=DEVICE),
        GroundWarp(camera, GroundGrid()),
    )
    ours = Translator(model)
    compare(
        "BridgeGAN inference, frames",
        len(frames),
        lambda: [reference(view) for _ in frames],
        lambda: ours.begin([(frame, warp) for frame in frames]),
        2,
    )


def main(_):
    ratio_heading()
    inference(training())
