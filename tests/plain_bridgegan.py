"""BridgeGAN's equations as they stand in the paper: each term runs the mappings that it names."""

import torch
from torch.nn import functional as F

MAPPINGS = ("homography", "bird"), ("frontal", "bird"), ("bird", "homography"), ("bird", "frontal")


def translate(model, picture, start, end):
    return model.decode(model.encode(picture, start), end).picture


def _judged(scores, label):
    return F.binary_cross_entropy_with_logits(scores, torch.full_like(scores, label))


def discriminator_loss(model, judges, real):
    loss = 0
    for start, end in MAPPINGS:
        with torch.no_grad():
            fake = translate(model, real[start], start, end)
        loss += _judged(judges[end](real[end]), 1) + _judged(judges[end](fake), 0)
    return loss


def generator_loss(model, judges, resnet, real):
    loss = sum(10 * F.l1_loss(translate(model, real[each], each, each), real[each]) for each in real)
    for start, end in MAPPINGS:
        fake = translate(model, real[start], start, end)
        loss += _judged(judges[end](fake), 1) + 10 * F.l1_loss(fake, real[end])
        loss += 10 * F.l1_loss(translate(model, fake, end, start), real[start])
        if end == "bird":
            loss += sum(map(F.mse_loss, resnet(fake / 2 + 0.5), resnet(real["frontal"] / 2 + 0.5), strict=True))
    return loss
