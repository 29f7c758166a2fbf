"""The recurrent decoder, rearranged for speed. The plain form that it must equal is in the tests.

- One convolution serves all four gates, and inputs that no step changes are convolved once.
- The first step leaves out the states, which are zero.
- The canvas is linear in the hidden states, so it never takes its 128×64×64 form.
"""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.fast import Convolution, convolution, tanh
from viewsmith.novel.gqn.encoders import CORE_SIZE, POSE, tiled

SCALE = 4


class Drawing(NamedTuple):
    pictures: Tensor
    """The mean of the pixel distribution, not yet clamped."""
    kl: Tensor
    """For each picture, summed over steps and latents. Zero when drawn from the prior."""


class Core(nn.Module):
    """One step's two ConvLSTMs. The gates come in the order input, forget, output, candidate."""

    def __init__(self, context: int, hidden: int, latents: int, kernel: int) -> None:
        super().__init__()
        # Representation, pose, generator state, latent.
        self.generator_inputs = [context, POSE, hidden, latents]
        # Representation, pose, target, generator state, canvas, inference state.
        self.inference_inputs = [context, POSE + 3, 3 * hidden]
        self.generator = nn.Conv2d(sum(self.generator_inputs), 4 * hidden, kernel, padding=kernel // 2)
        self.inference = nn.Conv2d(sum(self.inference_inputs), 4 * hidden, kernel, padding=kernel // 2)
        self.to_canvas = nn.ConvTranspose2d(hidden, hidden, SCALE, SCALE, bias=False)
        self.from_canvas = nn.Conv2d(hidden, hidden, SCALE, SCALE, bias=False)
        self.from_target = nn.Conv2d(3, 3, SCALE, SCALE, bias=False)


class Decoder(nn.Module):
    def __init__(self, context: int, hidden: int, latents: int, kernel: int, steps: int, *, shared: bool) -> None:
        super().__init__()
        self.steps, self.latents = steps, latents
        self.cores = nn.ModuleList(Core(context, hidden, latents, kernel) for _ in range(1 if shared else steps))
        self.prior, self.posterior = (nn.Conv2d(hidden, 2 * latents, kernel, padding=kernel // 2) for _ in range(2))
        self.observation = nn.Conv2d(hidden, 3, 1)

    def noise_shape(self, count: int) -> tuple[int, ...]:
        return self.steps, count, self.latents, CORE_SIZE, CORE_SIZE


class _Gates:
    """A ConvLSTM's weights, split by how often their input changes."""

    def __init__(self, layer: nn.Conv2d, context: int, fixed: int) -> None:
        assert layer.bias is not None
        self.bias = layer.bias[:, None, None]
        scene, query, self._changing = layer.weight.split([context, fixed, layer.in_channels - context - fixed], dim=1)
        self.scene, self.query = convolution(scene), convolution(query)

    def fixed(self, context: Tensor, query: Tensor) -> Tensor:
        from_scene = self.scene(context)
        from_query = self.query(query).movedim(1, -1).unflatten(0, (len(context), -1))
        return (
            (from_query + (from_scene + self.bias.to(from_scene.dtype)).movedim(1, -1)[:, None])
            .flatten(0, 1)
            .movedim(-1, 1)
        )

    @cached_property
    def changing(self) -> Convolution:
        return convolution(self._changing)

    def last(self, features: Tensor) -> Tensor:
        """Convolve the last of the changing inputs, where the others are zero."""
        return convolution(self._changing[:, -features.shape[1] :])(features)


class Painter:
    """A decoder's weights as the rearranged form needs them. It serves until those weights change."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.cores: list[Core] = list(decoder.cores)  # type: ignore[arg-type]
        self.context = self.cores[0].generator_inputs[0]
        self.generators = [_Gates(core.generator, self.context, POSE) for core in self.cores]
        to_colour = decoder.observation.weight[..., 0, 0]
        self.to_pixels = [torch.einsum("hcyx,rc->hryx", core.to_canvas.weight, to_colour) for core in self.cores]

    @cached_property
    def inferences(self) -> list[_Gates]:
        return [_Gates(core.inference, self.context, POSE + 3) for core in self.cores]

    def draw(self, context: Tensor, poses: Tensor, noise: Tensor | None, targets: Tensor | None = None) -> Drawing:
        """Draw from the posterior if there are targets, else from the prior; with no noise, its mean.

        `context` has one entry for each pose, or one for each equal run of them.
        """
        decoder, pose_maps, kl = self.decoder, tiled(poses), poses.new_zeros(len(poses))
        drawn: dict[int, Tensor] = {}  # the sum of each core's hidden states, which stands for the canvas
        canvas_views: dict[tuple[int, int], Tensor] = {}
        hidden = cell = inferred = inferred_cell = None
        for step in range(decoder.steps):
            number = step % len(self.cores)
            core, generator = self.cores[number], self.generators[number]
            if number == step:
                generator_fixed = generator.fixed(context, pose_maps)
            assert decoder.prior.bias is not None
            first_prior = decoder.prior.bias[:, None, None].expand(len(poses), -1, CORE_SIZE, CORE_SIZE)
            source = prior = (first_prior if hidden is None else decoder.prior(hidden)).float()

            if targets is not None:
                if number == step:
                    seen = torch.cat([pose_maps, core.from_target(targets)], dim=1)
                    gates = inference_fixed = self.inferences[number].fixed(context, seen)
                if hidden is not None and inferred is not None:
                    for earlier in drawn:
                        if (number, earlier) not in canvas_views:
                            both = (
                                core.from_canvas.weight.flatten(1) @ self.cores[earlier].to_canvas.weight.flatten(1).T
                            )
                            canvas_views[number, earlier] = both[..., None, None]
                    canvas = _total(
                        [F.conv2d(states, canvas_views[number, earlier]) for earlier, states in drawn.items()]
                    )
                    gates = inference_fixed + self.inferences[number].changing(
                        torch.cat([hidden, canvas, inferred], dim=1)
                    )
                inferred, inferred_cell = _lstm(gates, inferred_cell)
                source = decoder.posterior(inferred).float()
                kl = kl + _kl(source, prior)

            latent, log_variance = source.chunk(2, dim=1)
            if noise is not None:
                latent = latent + (log_variance / 2).exp() * noise[step]
            latent = latent.to(generator_fixed.dtype).contiguous(memory_format=torch.channels_last)
            news = generator.last(latent) if hidden is None else generator.changing(torch.cat([hidden, latent], dim=1))
            hidden, cell = _lstm(generator_fixed + news, cell)
            drawn[number] = drawn[number] + hidden if number in drawn else hidden

        pictures = _total(
            [
                F.conv_transpose2d(states, self.to_pixels[number], stride=SCALE).float()
                for number, states in drawn.items()
            ]
        )
        assert decoder.observation.bias is not None
        return Drawing(pictures + decoder.observation.bias[:, None, None], kl)


def _total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])


def _lstm(gates: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
    switches, candidate = gates.movedim(1, -1).tensor_split([3 * gates.shape[1] // 4], dim=-1)
    enter, keep, show = switches.sigmoid().chunk(3, dim=-1)
    cell = enter * tanh(candidate) if cell is None else torch.addcmul(keep * cell, enter, tanh(candidate))
    return (show * tanh(cell)).movedim(-1, 1), cell


def _kl(posterior: Tensor, prior: Tensor) -> Tensor:
    (mean, log_variance), (prior_mean, prior_log_variance) = posterior.chunk(2, dim=1), prior.chunk(2, dim=1)
    log_ratio = log_variance - prior_log_variance
    return (log_ratio.exp() - log_ratio - 1 + (mean - prior_mean).square() * (-prior_log_variance).exp()).sum(
        dim=(1, 2, 3)
    ) / 2
