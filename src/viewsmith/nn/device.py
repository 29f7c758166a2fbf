"""Where networks run, and in what precision."""

import os
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from viewsmith.errors import InputError
from viewsmith.geometry import Array


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def uses_bf16(device: torch.device) -> bool:
    """Only where the hardware has it, as emulated bf16 is slower than fp32. VIEWSMITH_PRECISION overrides."""
    if choice := os.environ.get("VIEWSMITH_PRECISION"):
        if choice not in ("bf16", "fp32"):
            raise InputError(f"VIEWSMITH_PRECISION must be bf16 or fp32, not {choice}")
        return choice == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def fast_precision(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bf16(device))


def channels_last[M: nn.Module](network: M) -> M:
    for weight in network.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
    return network


def from_pictures(pictures: Array) -> Tensor:
    """Turn uint8 …×H×W×C into float …×C×H×W in [0, 1]. The memory stays channels last."""
    return torch.from_numpy(np.require(pictures, requirements=["C", "W"])).movedim(-1, -3) / 255


def to_pictures(images: Tensor) -> Array:
    """The inverse of `from_pictures`."""
    levels = (images.detach().float() * 255).round().clamp(0, 255).to(torch.uint8)
    return levels.movedim(-3, -1).contiguous().cpu().numpy()
