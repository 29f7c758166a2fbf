"""Frozen ImageNet networks from the Hugging Face hub, for losses and metrics."""

from functools import cache

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from viewsmith.errors import InputError, needs_extra
from viewsmith.nn.device import channels_last

RESNET = "microsoft/resnet-50"
DAY_S = 86_400


def hub_file(repository: str) -> str:
    name = "model.safetensors"
    with needs_extra("train", f"loading {repository}"):
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return cached
    # Some mirrors ask for a timeout of decades, which overflows in the hub's HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY_S)
    try:
        return hf_hub_download(repository, name)
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise InputError(f"cannot download {repository} from huggingface.co ({type(error).__name__})") from error


def hub_weights(repository: str) -> dict[str, Tensor]:
    return load_file(hub_file(repository))


def imagenet_normalised(images: Tensor) -> Tensor:
    mean, spread = images.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (images - mean) / spread


class ResNetFeatures(nn.Module):
    """ResNet-50's res2c and res5c of RGB in [0, 1]."""

    def __init__(self) -> None:
        super().__init__()
        with needs_extra("train", "the feature loss"):
            from transformers import ResNetConfig, ResNetModel
        weights = hub_weights(RESNET)
        with torch.device("meta"):
            network = ResNetModel(ResNetConfig())  # its defaults are ResNet-50's
        prefix = "resnet."
        network.load_state_dict(
            {name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)},
            assign=True,
        )
        for layer in list(network.eval().modules()):
            if hasattr(layer, "normalization"):
                layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)
                layer.normalization = nn.Identity()
        self.stem, self.stages = network.embedder, network.encoder.stages

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        low = self.stages[0](self.stem(imagenet_normalised(images)))
        return low, self.stages[3](self.stages[2](self.stages[1](low)))


def resnet_features(device: torch.device) -> nn.Module:
    """Shared, and held by no recipe, so that it stays out of checkpoints."""
    # Autocast would cast frozen weights anew on every call.
    return _resnet(device, torch.bfloat16 if torch.is_autocast_enabled(device.type) else torch.float32)


@cache
def _resnet(device: torch.device, dtype: torch.dtype) -> nn.Module:
    return channels_last(ResNetFeatures().requires_grad_(False).to(device, dtype))
