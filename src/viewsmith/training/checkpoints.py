"""A run's checkpoints: atomic, checksummed and kept two deep."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from viewsmith.errors import InputError
from viewsmith.files.tensors import read_tensors, write_tensors
from viewsmith.progress import note

FORMAT_VERSION = 1
KEPT = 2


@dataclass
class RunState:
    """Everything that changes as a run goes on."""

    networks: nn.Module
    optimisers: dict[str, Optimizer]
    step: int = 0
    seconds: float = 0.0

    def save(self, folder: Path) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in self.networks.state_dict().items()}
        for name, optimiser in self.optimisers.items():
            for number, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{name}/{number}/{slot}": tensor for slot, tensor in slots.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        path = folder / f"checkpoint-{self.step:09}.safetensors"
        write_tensors(path, "checkpoint", FORMAT_VERSION, {"step": self.step, "seconds": self.seconds}, arrays)
        for old in [older for older in _newest_first(folder) if older <= path][KEPT:]:
            old.unlink()

    def resume(self, folder: Path) -> bool:
        """Load the newest sound checkpoint, and say whether there was one."""
        paths = _newest_first(folder)
        for path in paths:
            try:
                header, arrays = read_tensors(path, "checkpoint", FORMAT_VERSION)
            except InputError as error:
                if path == paths[-1]:
                    raise InputError(f"{error}, and the run has no earlier checkpoint") from error
                note(f"{error}; using the checkpoint before it")
            else:
                self._load({name: torch.tensor(array) for name, array in arrays.items()})
                self.step, self.seconds = header["step"], header["seconds"]
                return True
        return False

    def _load(self, tensors: dict[str, torch.Tensor]) -> None:
        def under(prefix: str) -> dict[str, torch.Tensor]:
            return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

        self.networks.load_state_dict(under("network/"))
        for name, optimiser in self.optimisers.items():
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            state: dict[int, dict[str, Any]] = {}
            for key, tensor in under(f"optimiser/{name}/").items():
                number, slot = key.split("/")
                weight = weights[int(number)]
                # Fused optimisers need their state laid out in memory as the weights are.
                laid_out = torch.empty_like(weight).copy_(tensor) if tensor.shape == weight.shape else tensor
                state.setdefault(int(number), {})[slot] = laid_out
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-*.safetensors"), reverse=True)
