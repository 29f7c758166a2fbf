"""Parts that the small convolutional networks share."""

from torch import Tensor, nn
from torch.nn import functional as F


class Block(nn.Module):
    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation)
        self.second = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features.relu()).relu_())


def doubled(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2, mode="bilinear")[..., : like.shape[2], : like.shape[3]]
