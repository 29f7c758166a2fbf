"""Every preset, by name."""

from viewsmith.bird.presets import PRESETS as BIRD_PRESETS
from viewsmith.files.models import unknown_name
from viewsmith.novel.presets import PRESETS as NOVEL_PRESETS
from viewsmith.training.recipe import Preset

PRESETS = BIRD_PRESETS | NOVEL_PRESETS


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name]
