"""What `viewsmith train` offers for bird's-eye views."""

from dataclasses import replace
from pathlib import Path

from viewsmith.bird.baselines.presets import baselines, small_baseline
from viewsmith.bird.bridgegan.networks import BridgeSettings
from viewsmith.bird.bridgegan.recipe import BridgePreset, BridgeWeights
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.lift.recipe import LiftPreset
from viewsmith.errors import InputError
from viewsmith.training.recipe import Preset

CAMERA_NEEDS_PAIRS = "camera options are for --data with a folder of pairs"


def bridgegan() -> BridgePreset:
    # The paper gives no length; this is 15 passes over its 40,000 pairs.
    return BridgePreset(steps=200_000, batch_size=3)


def bridgegan_small() -> BridgePreset:
    return BridgePreset(
        steps=7500,
        batch_size=4,
        average_decay=0.995,
        network=BridgeSettings(
            width=16,
            halvings=3,
            own_blocks=1,
            shared_blocks=1,
            shared_noise=0.02,
            decoder_noise=0.02,
            shortcuts=True,
        ),
        weights=BridgeWeights(adversarial=0.02, pixel=10, identity=1, cycle=1, feature=1, structure=3, layers=15),
        feature_target="bird",
        discriminator_width=8,
        discriminator_halvings=4,
        learning_rate=3e-3,
        discriminator_rate=1e-3,
        short_run=True,
        side_every=32,
        streets=6000,
        augment=True,
    )


def ablations(full: BridgePreset) -> dict[str, BridgePreset]:
    """The paper's §4.4."""
    network, weights = full.network, full.weights
    no_feature = replace(weights, feature=0.0)
    return {
        "bridgegan-no-frontal": replace(
            full,
            network=replace(network, sources=("homography",)),
            # Eq. 8 would bring the frontal view back in.
            weights=no_feature if full.feature_target == "frontal" else weights,
        ),
        "bridgegan-no-homography": replace(full, network=replace(network, sources=("frontal",))),
        "bridgegan-no-cycle": replace(full, weights=replace(weights, cycle=0.0)),
        "bridgegan-no-feature": replace(full, weights=no_feature),
    }


def lift() -> LiftPreset:
    return LiftPreset(steps=10_000, batch_size=8, average_decay=0.997, clip_gradients=20)


def pair_camera(hints: CameraHints, data: Path | None) -> CameraHints:
    """Return the hints in a form that a run's record can hold."""
    if data is None:
        raise InputError(CAMERA_NEEDS_PAIRS)
    return replace(hints, file=hints.file and str(hints.file))


def with_pair_camera(preset: Preset, hints: CameraHints, data: Path | None) -> Preset:
    if not isinstance(preset, BridgePreset | LiftPreset):
        raise InputError(CAMERA_NEEDS_PAIRS)
    return replace(preset, pair_camera=pair_camera(hints, data))


PRESETS: dict[str, Preset] = {
    "bridgegan": bridgegan(),
    "bridgegan-small": bridgegan_small(),
    "lift": lift(),
    **ablations(bridgegan()),
    **{f"{name}-small": preset for name, preset in ablations(bridgegan_small()).items()},
    **baselines(),
    **{f"{name}-small": small_baseline(preset, bridgegan_small()) for name, preset in baselines().items()},
}
