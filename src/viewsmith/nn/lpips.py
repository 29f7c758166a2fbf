"""LPIPS (Zhang et al., 2018), version 0.1."""

from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from viewsmith.errors import InputError, needs_extra
from viewsmith.nn.pretrained import hub_weights, imagenet_normalised

Backbone = Literal["vgg", "alex"]
ALEXNET_URL = "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"


def _vgg() -> tuple[list[nn.Module], list[int]]:
    layers: list[nn.Module] = []
    taps, inputs = [], 3
    for width, count in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        layers += [nn.MaxPool2d(2)] if layers else []
        for _ in range(count):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)]
            inputs = width
        taps.append(len(layers))
    return layers, taps


def _alexnet() -> tuple[list[nn.Module], list[int]]:
    layers: list[nn.Module] = [nn.Conv2d(3, 64, 11, 4, 2), nn.ReLU(), nn.MaxPool2d(3, 2)]
    layers += [nn.Conv2d(64, 192, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2)]
    for inputs, outputs in pairwise((192, 384, 256, 256)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU()]
    return layers, [2, 5, 8, 10, 12]


def _backbone_weights(backbone: Backbone) -> dict[str, Tensor]:
    if backbone == "vgg":
        return hub_weights("timm/vgg16.tv_in1k")
    try:
        return torch.hub.load_state_dict_from_url(ALEXNET_URL, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(
            f"cannot download {ALEXNET_URL}; put it in {torch.hub.get_dir()}/checkpoints, or use --lpips vgg"
        ) from error


def _linear_heads(backbone: Backbone) -> list[Tensor]:
    """The authors' calibrated weights ship inside torchmetrics, which is too slow to import for them."""
    with needs_extra("train", "LPIPS"):
        if (package := find_spec("torchmetrics")) is None or package.origin is None:
            raise ModuleNotFoundError(name="torchmetrics")
    path = Path(package.origin).parent / "functional" / "image" / "lpips_models" / f"{backbone}.pth"
    # Their format is too old for weights_only. As part of an installed package, they are trusted like its code.
    return list(torch.load(path, map_location="cpu", weights_only=False).values())


class LPIPS(nn.Module):
    """The distance between two batches is `between(features(a), features(b))`, for RGB in [0, 1]."""

    def __init__(self, backbone: Backbone = "vgg") -> None:
        super().__init__()
        self.heads = nn.ParameterList(_linear_heads(backbone))
        layers, self.taps = _vgg() if backbone == "vgg" else _alexnet()
        self.layers, weights = nn.Sequential(*layers), _backbone_weights(backbone)
        self.layers.load_state_dict({name: weights[f"features.{name}"] for name in self.layers.state_dict()})
        self.requires_grad_(False)

    def features(self, images: Tensor) -> list[Tensor]:
        maps, found = imagenet_normalised(images), []
        for start, stop in pairwise([0, *self.taps]):
            maps = self.layers[start:stop](maps)
            found.append(maps / (maps.norm(dim=1, keepdim=True) + 1e-10))
        return found

    def between(self, first: list[Tensor], second: list[Tensor]) -> Tensor:
        layers = zip(first, second, self.heads, strict=True)
        return torch.stack([(a - b).square().mean(dim=(2, 3)) @ head.flatten() for a, b, head in layers]).sum(dim=0)
