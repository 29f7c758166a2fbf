"""The baselines' generators, between the homography view and the bird view."""

from typing import Literal

from pydantic import NonNegativeFloat
from torch import nn

from viewsmith.bird.baselines.strided import StridedDecoder, StridedEncoder
from viewsmith.bird.bridgegan.networks import (
    BridgeSettings,
    Code,
    Decoded,
    Decoder,
    Domain,
    Encoder,
    Generators,
    residual_blocks,
)
from viewsmith.errors import InputError
from viewsmith.nn.stored import settings

Method = Literal["pix2pix", "CycleGAN", "DiscoGAN", "CoGAN"]


@settings
class BaselineSettings(BridgeSettings):
    """Only CoGAN shares its `shared_blocks`; the others have that many more in each encoder."""

    method: Method
    sources: tuple[Literal["homography", "frontal"], ...] = ("homography",)
    shared_noise: NonNegativeFloat = 0.0
    decoder_noise: NonNegativeFloat = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sources) != 1:
            raise InputError(f"{self.method} takes one source: homography or frontal")

    @property
    def strided(self) -> bool:
        """With the shortcuts, every method has small BridgeGAN's encoder and decoder."""
        return self.method in ("pix2pix", "DiscoGAN") and not self.shortcuts

    @property
    def stride(self) -> int:
        return 1 if self.strided else super().stride


class Baseline(Generators):
    """With nothing shared, one domain's encoder and the other's decoder are a generator of their own."""

    kind = "baseline"
    settings_type = BaselineSettings
    settings: BaselineSettings

    def __init__(self, s: BaselineSettings) -> None:
        super().__init__()
        self.settings, self.title = s, s.method
        one_way, tied = s.method == "pix2pix", s.shared_blocks if s.method == "CoGAN" else 0
        self.encoders = nn.ModuleDict({domain: _encoder(s) for domain in (s.sources if one_way else s.domains)})
        # CoGAN ties its generators' first layers, and its encoders, as UNIT's, tie their last.
        self.shared, self.coupled = residual_blocks(tied, s), residual_blocks(tied, s)
        self.decoders = nn.ModuleDict({domain: _decoder(s) for domain in (["bird"] if one_way else s.domains)})

    def decode(self, code: Code, domain: Domain) -> Decoded:
        latent = self.noisy(code.shared, self.settings.decoder_noise)
        return self.decoders[domain](code._replace(shared=self.coupled(latent)))


def _encoder(s: BaselineSettings) -> nn.Module:
    if s.strided:
        return StridedEncoder(s, u_net=s.method == "pix2pix")
    encoder = Encoder(s)
    if s.method != "CoGAN":
        encoder.blocks.extend(residual_blocks(s.shared_blocks, s))
    return encoder


def _decoder(s: BaselineSettings) -> nn.Module:
    return StridedDecoder(s, u_net=s.method == "pix2pix") if s.strided else Decoder(s)
