"""GQN's equations written plainly in fp32, on the product's weights: the reference for its results and speed."""

import torch
from torch.distributions import Normal, kl_divergence
from torch.nn import functional as F


def spread(vectors, size=16):
    return vectors[:, :, None, None].repeat(1, 1, size, size)


def tower(encoder, picture, pose):
    features = F.relu(encoder.stem(picture))
    features = F.relu(encoder.first_down(F.relu(encoder.first(features)))) + F.relu(encoder.first_skip(features))
    features = torch.cat([features, spread(pose)], dim=1)
    features = F.relu(encoder.second_out(F.relu(encoder.second(features)))) + F.relu(encoder.second_skip(features))
    features = F.relu(encoder.out(features))
    return F.avg_pool2d(features, 16) if encoder.pool else features


def represent(model, pictures, poses):
    encode = tower if hasattr(model.encoder, "stem") else lambda encoder, *view: encoder(*view)
    return sum(encode(model.encoder, pictures[:, view].contiguous(), poses[:, view]) for view in range(poses.shape[1]))


def lstm(layer, inputs, cell):
    enter, keep, show, candidate = layer(torch.cat(inputs, dim=1)).chunk(4, dim=1)
    cell = torch.sigmoid(keep) * cell + torch.sigmoid(enter) * torch.tanh(candidate)
    return torch.sigmoid(show) * torch.tanh(cell), cell


def gaussian(head, hidden):
    mean, log_variance = head(hidden).chunk(2, dim=1)
    return Normal(mean, torch.exp(log_variance / 2), validate_args=False)


def draw(model, representation, query, noise=None, target=None):
    """Return the picture and the KL: from the posterior if there is a target, else from the prior."""
    decoder, count = model.decoder, len(query)
    width = decoder.observation.in_channels
    scene, pose = representation.expand(count, -1, 16, 16), spread(query)
    hidden = cell = inferred = inferred_cell = torch.zeros(count, width, 16, 16)
    canvas, kl = torch.zeros(count, width, 64, 64), torch.zeros(count)
    for step in range(decoder.steps):
        core = decoder.cores[step % len(decoder.cores)]
        source = prior = gaussian(decoder.prior, hidden)
        if target is not None:
            inputs = [scene, pose, core.from_target(target), hidden, core.from_canvas(canvas), inferred]
            inferred, inferred_cell = lstm(core.inference, inputs, inferred_cell)
            source = gaussian(decoder.posterior, inferred)
            kl = kl + kl_divergence(source, prior).sum(dim=(1, 2, 3))
        latent = source.mean if noise is None else source.mean + source.stddev * noise[step]
        hidden, cell = lstm(core.generator, [scene, pose, hidden, latent], cell)
        canvas = canvas + core.to_canvas(hidden)
    return decoder.observation(canvas), kl


def negative_elbo(picture, kl, target, sigma):
    return (kl - Normal(picture, sigma, validate_args=False).log_prob(target).sum(dim=(1, 2, 3))).mean()


def discriminator_loss(judge, picture, target):
    return judge(picture.detach()).square().mean() + (judge(target) - 1).square().mean()


def generator_losses(judge, picture, target):
    matching = (judge.features(target).mean(dim=0).detach() - judge.features(picture).mean(dim=0)).square().sum()
    return (judge(picture) - 1).square().mean(), matching
