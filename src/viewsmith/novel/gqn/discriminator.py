"""GAQN's residual patch discriminator (Table 1)."""

from torch import Tensor, nn
from torch.nn import functional as F


class ResidualDown(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Conv2d(inputs, 2 * inputs, 3, 2, 1),
            nn.Conv2d(2 * inputs, 2 * inputs, 3, padding=1),
        )
        self.skip = nn.Conv2d(inputs, 2 * inputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return (self.second(self.first(features).relu_()) + self.skip(F.avg_pool2d(features, 2))).relu_()


class Discriminator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.early = nn.Sequential(
            nn.Conv2d(3, width, 2, 2), nn.ReLU(inplace=True), ResidualDown(width), ResidualDown(2 * width)
        )
        self.late = nn.Sequential(
            ResidualDown(4 * width),
            ResidualDown(8 * width),
            nn.Conv2d(16 * width, 32 * width, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32 * width, 1, 1),
        )

    def features(self, pictures: Tensor) -> Tensor:
        """The 8×8 map whose batch mean is matched."""
        return self.early(pictures * 2 - 1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.late(self.features(pictures))
