"""Muon (Jordan et al., 2024) for convolutions, which gets more from each sample in short runs.

PyTorch's own takes only matrices, and always works in bf16, which many CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from viewsmith.nn.device import uses_bf16

NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
FEWEST_CHANNELS = 16
FEWEST_BF16_ROWS = 64
"""Smaller products are faster in fp32."""


def orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    if len(matrix) >= FEWEST_BF16_ROWS and uses_bf16(matrix.device):
        matrix = matrix.bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix.float()


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for hidden weights and AdamW for the rest, at one learning rate."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float = 0.01) -> None:
        hidden: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for weight in parameters:
            (hidden if weight.ndim > 1 and min(weight.shape[:2]) >= FEWEST_CHANNELS else rest).append(weight)
        groups: list[dict[str, Any]] = [{"params": hidden}, {"params": rest, "weight_decay": 0.0}]
        super().__init__(groups, lr=lr, betas=(0.9, 0.99), weight_decay=weight_decay)

    def __setstate__(self, state: dict[str, Any]) -> None:
        torch.optim.Optimizer.__setstate__(self, state)  # AdamW's own expects its slots for every weight

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        hidden = self.param_groups[0]
        for weight in hidden["params"]:
            if weight.grad is None:
                continue
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.1)
            ahead = weight.grad.lerp_(momentum, 0.9).movedim(1, -1)  # in the order of memory, so nothing is copied
            direction = orthogonalised(ahead.flatten(1))
            # This scale gives a step of AdamW's usual size, so that the two can share a rate.
            scale = 0.2 * max(direction.shape) ** 0.5
            weight.mul_(1 - hidden["lr"] * hidden["weight_decay"])
            weight.sub_(direction.reshape(ahead.shape).movedim(-1, 1), alpha=hidden["lr"] * scale)
            weight.grad = None  # AdamW passes over it
        return super().step(closure)
