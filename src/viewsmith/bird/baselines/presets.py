"""The baselines' settings. All learn from pairs by a pixel loss, as the BridgeGAN paper's §4.3 asks."""

from dataclasses import replace
from typing import Any

from viewsmith.bird.baselines.networks import BaselineSettings
from viewsmith.bird.baselines.recipes import BaselinePreset
from viewsmith.bird.bridgegan.recipe import BridgePreset, BridgeWeights

SAMPLES = 600_000
"""As many as BridgeGAN sees."""
SMALL_ADVERSARIAL_GAINS = {"CycleGAN": 4.0, "DiscoGAN": 0.25}
"""A least-squares term pulls less than a logistic one, and one score for a whole picture is fooled by a few spots."""


def baselines() -> dict[str, BaselinePreset]:
    pix2pix = BaselinePreset(
        steps=SAMPLES,
        batch_size=1,
        network=BaselineSettings(method="pix2pix", halvings=8),
        weights=BridgeWeights(pixel=100, identity=0, cycle=0, feature=0),
        discriminator_halvings=3,
        learning_rate=2e-4,
        discriminator_rate=2e-4,
    )
    return {
        "pix2pix": pix2pix,
        "cyclegan": replace(
            pix2pix,
            network=BaselineSettings(method="CycleGAN"),
            weights=BridgeWeights(identity=0, cycle=10, feature=0),
            history=50,
        ),
        "discogan": replace(
            pix2pix,
            steps=SAMPLES // 16,
            batch_size=16,  # about as many pixels as its own batch of 200 at 64×64
            network=BaselineSettings(method="DiscoGAN", halvings=4),
            weights=BridgeWeights(identity=0, cycle=1, feature=0),
            discriminator_halvings=4,
        ),
        "cogan": BaselinePreset(
            steps=SAMPLES,
            batch_size=1,
            network=BaselineSettings(method="CoGAN", shared_blocks=1, decoder_noise=1),
            weights=BridgeWeights(identity=10, cycle=0, feature=0),
            kl_weight=0.01,
        ),
    }


def small_baseline(baseline: BaselinePreset, small: BridgePreset) -> BaselinePreset:
    """Give a baseline all of small BridgeGAN's settings and shortcuts, but no term that it does not have itself."""
    own = baseline.network
    network: dict[str, Any] = vars(small.network) | {
        "method": own.method,
        "sources": own.sources,
        "shared_noise": 0.0,
        "decoder_noise": own.decoder_noise and small.network.decoder_noise,
    }
    lacking = {term: 0.0 for term in ("identity", "cycle", "feature") if not getattr(baseline.weights, term)}
    adversarial = small.weights.adversarial * SMALL_ADVERSARIAL_GAINS.get(own.method, 1)
    weights = replace(small.weights, adversarial=adversarial, **lacking)
    shared: dict[str, Any] = vars(small) | {"network": BaselineSettings(**network), "weights": weights}
    return BaselinePreset(
        **shared,
        history=baseline.history,
        kl_weight=baseline.kl_weight and baseline.kl_weight * weights.identity / baseline.weights.identity,
    )
