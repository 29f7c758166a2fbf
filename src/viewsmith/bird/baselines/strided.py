"""The generators of pix2pix and DiscoGAN: 4×4 convolutions of stride 2, down and up again."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.bird.bridgegan.networks import BridgeSettings, Code, Decoded
from viewsmith.nn.adversarial import Norm, dcgan_stage
from viewsmith.nn.fast import InstanceNorm, Upward, tanh

MOST_DOUBLINGS = 3
DROPOUT_STAGES = 3


def _widths(s: BridgeSettings) -> list[int]:
    return [s.width << min(level, MOST_DOUBLINGS) for level in range(s.halvings)]


def _norm(u_net: bool) -> Norm:
    # pix2pix normalises each batch of one by its own statistics, also at inference: that is instance norm.
    return InstanceNorm if u_net else nn.BatchNorm2d


class StridedEncoder(nn.Module):
    def __init__(self, s: BridgeSettings, *, u_net: bool) -> None:
        super().__init__()
        # Instance norm would erase a U-Net's innermost stage, which is only a pixel or two.
        plain = {0, s.halvings - 1} if u_net else {0}
        self.downs = nn.ModuleList(
            dcgan_stage(a, b, None if level in plain else _norm(u_net))
            for level, (a, b) in enumerate(pairwise([3, *_widths(s)]))
        )

    def forward(self, features: Tensor) -> tuple[Tensor, list[Tensor]]:
        skips = []
        for down in self.downs:
            skips.append(features)
            # Odd sizes are padded here and cropped on the way up, as 320×192 halves evenly only six times.
            features = down(F.pad(features, (0, features.shape[3] % 2, 0, features.shape[2] % 2)))
        return features, skips


class StridedDecoder(nn.Module):
    def __init__(self, s: BridgeSettings, *, u_net: bool) -> None:
        super().__init__()
        self.u_net, self.ups = u_net, nn.ModuleList()
        widths = _widths(s)[::-1]
        inputs = widths[0]
        for stage, outputs in enumerate(widths[1:]):
            dropout = nn.Dropout(0.5) if u_net and stage < DROPOUT_STAGES else nn.Identity()
            up = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
            self.ups.append(nn.Sequential(up, _norm(u_net)(outputs), dropout, nn.ReLU()))
            inputs = 2 * outputs if u_net else outputs
        self.head = Upward(inputs, 3, 4, 2, 1)

    def forward(self, code: Code) -> Decoded:
        features = code.shared
        for up, skip in zip(self.ups, reversed(code.skips[1:]), strict=True):
            features = _cropped(up(features), skip)
            features = torch.cat([features, skip], dim=1) if self.u_net else features
        return Decoded(tanh(_cropped(self.head(features), code.picture).float()))


def _cropped(features: Tensor, like: Tensor) -> Tensor:
    return features[..., : like.shape[2], : like.shape[3]]
