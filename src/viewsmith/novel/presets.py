"""What `viewsmith train` offers for novel views."""

from dataclasses import replace

from viewsmith.novel.gqn.network import GQNNetwork
from viewsmith.novel.gqn.recipe import Adversary, GQNPreset
from viewsmith.novel.sweep.recipe import SweepPreset
from viewsmith.training.recipe import Preset


def gqn() -> GQNPreset:
    return GQNPreset(steps=2_000_000, batch_size=36)


def gaqn() -> GQNPreset:
    return GQNPreset(
        steps=2_000_000,
        batch_size=20,
        network=GQNNetwork(steps=8, shared_cores=True),
        adversary=Adversary(form="least-squares", feature_matching=1),
        learning_rate=1e-4,
        final_rate=1e-4,
    )


def gaqn_small() -> GQNPreset:
    return GQNPreset(
        steps=10_000,
        batch_size=4,
        average_decay=0.995,
        clip_gradients=1000,
        network=GQNNetwork(encoder="volume", encoder_width=32, steps=2, shared_cores=True, hidden=32, kernel=3),
        adversary=Adversary(form="least-squares", feature_matching=1, width=8),
        learning_rate=4e-3,
        final_rate=1e-4,
        rate_share=1,
        most_sigma_steps=200,
        short_run=True,
        most_views=6,
        queries=2,
    )


def sweep() -> SweepPreset:
    return SweepPreset(steps=15_000, batch_size=6, average_decay=0.997, clip_gradients=5)


def _variants(full: GQNPreset, suffix: str) -> dict[str, Preset]:
    """GAQN, and the paper's two ablations of it."""
    unmatched = replace(full.adversary, feature_matching=0)
    return {
        f"gaqn{suffix}": full,
        f"gqn-lsgan{suffix}": replace(full, adversary=unmatched),
        f"gqn-gan{suffix}": replace(full, adversary=replace(unmatched, form="logistic")),
    }


PRESETS: dict[str, Preset] = {
    "sweep": sweep(),
    "gqn": gqn(),
    **_variants(gaqn(), ""),
    "gqn-small": replace(gaqn_small(), adversary=Adversary()),
    **_variants(gaqn_small(), "-small"),
}
