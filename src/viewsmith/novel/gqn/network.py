"""The Generative Query Network."""

from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor

from viewsmith.errors import InputError
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.novel.gqn.decoder import Decoder, Drawing, Painter
from viewsmith.novel.gqn.encoders import Encoder, Pyramid, Tower
from viewsmith.novel.gqn.volume import Volume, VolumeSettings
from viewsmith.novel.gqn.world import World


@settings
class GQNNetwork:
    """The defaults are GQN's."""

    encoder: Literal["tower", "pool", "pyramid", "volume"] = "tower"
    encoder_width: PositiveInt = 256
    steps: PositiveInt = 12
    shared_cores: bool = False
    hidden: PositiveInt = 128
    latents: PositiveInt = 3
    kernel: Literal[3, 5] = 5

    def __post_init__(self) -> None:
        if self.encoder_width % 8:
            raise InputError("the encoder's width must be a multiple of 8")


@settings
class GQNSettings:
    network: GQNNetwork
    world: World
    volume: VolumeSettings | None = None


class GQN(StoredModel):
    """Pictures are 3×64×64 in [0, 1]; poses are those of `pose_vectors`."""

    kind = "gqn"
    settings_type = GQNSettings
    settings: GQNSettings

    def __init__(self, settings: GQNSettings) -> None:
        super().__init__()
        self.settings, network = settings, settings.network
        self.encoder: Encoder
        if network.encoder == "volume":
            self.encoder = Volume(network.encoder_width, settings.volume or VolumeSettings(), settings.world.fov_deg)
        elif network.encoder == "pyramid":
            self.encoder = Pyramid(network.encoder_width)
        else:
            self.encoder = Tower(network.encoder_width, pool=network.encoder == "pool")
        sizes = self.encoder.channels, network.hidden, network.latents, network.kernel, network.steps
        self.decoder = Decoder(*sizes, shared=network.shared_cores)

    def represent(self, pictures: Tensor, poses: Tensor) -> Tensor:
        """Sum the encodings of scenes × views."""
        flat = pictures.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return self.encoder(flat, poses.flatten(0, 1)).unflatten(0, pictures.shape[:2]).sum(dim=1)

    def draw(
        self,
        digested: Tensor,
        queries: Tensor,
        noise: Tensor | None = None,
        targets: Tensor | None = None,
        painter: Painter | None = None,
    ) -> tuple[Drawing, Tensor | None]:
        """Draw scenes × queries poses as one flat batch. Also return the encoder's sketch, if it makes one."""
        context, sketch = self.encoder.at(digested, queries)
        drawing = (painter or Painter(self.decoder)).draw(context, queries.flatten(0, 1), noise, targets)
        return drawing if sketch is None else drawing._replace(pictures=drawing.pictures + sketch), sketch

    def forward(self, pictures: Tensor, poses: Tensor, queries: Tensor, noise: Tensor | None = None) -> Tensor:
        """Return scenes × queries pictures from the prior: its mean, unless there is `noise`."""
        drawing, _ = self.draw(self.encoder.digest(self.represent(pictures, poses)), queries, noise)
        return drawing.pictures.clamp(0, 1).unflatten(0, queries.shape[:2])
