"""MobileNetV4-Conv-Small (Qin et al., 2024) up to its last block, with batch norm folded in."""

from typing import Self

import torch
from torch import Tensor, nn

from viewsmith.nn.pretrained import hub_weights, imagenet_normalised

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
CHANNELS = 32, 64, 96, 128
"""At a quarter, an eighth, a 16th and a 32nd of the picture's size."""
# For each bottleneck: the kernels of its first and middle depthwise layers (0 for none), and its expansion.
BOTTLENECKS = (
    [(5, 5, 3), *[(0, 3, 2)] * 4, (3, 0, 4)],
    [(3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)],
)


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups)


def _rectified(*layers: nn.Conv2d) -> list[nn.Module]:
    return [part for layer in layers for part in (layer, nn.ReLU(inplace=True))]


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, first: int, middle: int, expansion: int) -> None:
        super().__init__()
        wide, self.keeps_shape = inputs * expansion, inputs == outputs
        layers: list[nn.Module] = [_conv(inputs, inputs, first, groups=inputs)] if first else []
        layers += _rectified(_conv(inputs, wide))
        layers += _rectified(_conv(wide, wide, middle, 1 if self.keeps_shape else 2, wide)) if middle else []
        self.layers = nn.Sequential(*layers, _conv(wide, outputs))

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features) + features if self.keeps_shape else self.layers(features)


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                nn.Sequential(*_rectified(_conv(3, 32, 3, 2), _conv(32, 32, 3, 2), _conv(32, 32))),
                nn.Sequential(*_rectified(_conv(32, 96, 3, 2), _conv(96, 64))),
            ]
        )
        for inputs, outputs, (first, *rest) in zip(CHANNELS[1:], CHANNELS[2:], BOTTLENECKS, strict=False):
            self.stages.append(
                nn.Sequential(
                    Bottleneck(inputs, outputs, *first),
                    *(Bottleneck(outputs, outputs, *sizes) for sizes in rest),
                )
            )

    def forward(self, images: Tensor) -> list[Tensor]:
        features = [imagenet_normalised(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    @torch.no_grad()
    def load_imagenet(self) -> Self:
        weights = hub_weights(REPOSITORY)
        stored = [
            ("conv_stem", "bn1"),
            *((f"blocks.{a}.{b}.conv", f"blocks.{a}.{b}.bn1") for a in range(2) for b in range(2)),
        ]
        parts = [
            f"blocks.{a}.{b}.{part}"
            for a in (2, 3)
            for b in range(6)
            for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj")
        ]
        stored += [(f"{part}.conv", f"{part}.bn") for part in parts if f"{part}.conv.weight" in weights]
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]
        for layer, (conv, norm) in zip(layers, stored, strict=True):
            mean, variance, gain, shift = (
                weights[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias")
            )
            weight, bias = nn.utils.fuse_conv_bn_weights(
                weights[f"{conv}.weight"], None, mean, variance, 1e-5, gain, shift
            )
            layer.load_state_dict({"weight": weight, "bias": bias})
        return self
